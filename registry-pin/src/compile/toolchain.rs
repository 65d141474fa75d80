//! Finds a clang that can build for AMD GPUs, its linker, and what there is of ROCm.

use std::cmp::Reverse;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use registry_model::target::TargetId;

use super::{CompileError, cache, files};

/// The first clang that writes relocatable HIP objects, verifies IR on request and knows
/// generic targets.
const OLDEST_CLANG: u32 = 18;

/// Clangs before this one can divide in 32 bits where 64 are needed, as in `(unsigned long long)-1000 / x`
/// for an `unsigned short`.
const OLDEST_SOUND_CLANG: u32 = 20;

/// The newest that the tests use.
const TESTED_CLANG: &str = "clang-22";

const INSTALL: &str = if cfg!(windows) {
    "install AMD's HIP SDK or ROCm, and name its folder in HIP_PATH; or set KERNEL_REGISTRY_CLANG to a \
     clang that targets amdgcn"
} else {
    "install clang and lld (`apt install clang-22 lld-22`) or ROCm, or set KERNEL_REGISTRY_CLANG to \
     a clang that targets amdgcn"
};

/// A checked compiler and linker, with ROCm's headers and device libraries if there are any.
#[derive(Debug, Clone, Hash)]
pub struct Toolchain {
    clang: PathBuf,
    linker: PathBuf,
    rocm: Option<PathBuf>,
    device_libraries: Option<PathBuf>,
    msvc_headers: Option<OsString>,
    version: String,
    major: u32,
    /// A fingerprint that changes when the compiler or the linker is replaced.
    revision: String,
}

impl Toolchain {
    /// Takes `KERNEL_REGISTRY_CLANG` if it is set; else the first usable one of ROCm's clang,
    /// `clang-22`, `clang`, and each `clang-N` on the path, newest first. Those with a known
    /// miscompile come last.
    pub fn find() -> Result<Self, CompileError> {
        let rocm = rocm_folders();
        let mut toolchain = match variable("KERNEL_REGISTRY_CLANG") {
            Some(clang) => {
                Self::new(&clang).map_err(|error| error.within("KERNEL_REGISTRY_CLANG"))?
            }
            None => Self::first_usable(&rocm)?,
        };
        // The first folder is applied last, so that it prevails.
        for folder in rocm.iter().rev() {
            toolchain = toolchain.with_rocm(folder);
        }
        match variable("HIP_DEVICE_LIB_PATH") {
            Some(folder) if has_device_libraries(&folder) => {
                toolchain.device_libraries = Some(files::absolute(&folder)?);
            }
            Some(folder) => {
                let message = format!("HIP_DEVICE_LIB_PATH: `{}` has no ocml.bc", folder.display());
                let fix =
                    "name the `amdgcn/bitcode` folder of ROCm's device libraries, or unset it";
                return Err(CompileError::new(message).with_fix(fix));
            }
            None => {}
        }
        Ok(toolchain)
    }

    /// Checks one compiler, given by its path or by its name on the path. It gets only the device
    /// libraries that were installed inside it.
    pub fn new(clang: &Path) -> Result<Self, CompileError> {
        let path = locate(clang).ok_or_else(|| unusable(clang, "was not found"))?;
        let candidate = Candidate { name: clang, path };
        let banner = candidate.ask("--version")?;
        let major = major_version(&banner).ok_or_else(|| unusable(clang, "is not clang"))?;
        if major < OLDEST_CLANG {
            let reason = format!("is clang {major}, and {OLDEST_CLANG} or later is needed");
            return Err(unusable(clang, &reason));
        }
        if !candidate.ask("-print-targets")?.contains("amdgcn") {
            return Err(unusable(clang, "was built without the amdgcn target"));
        }
        let linker = candidate.linker(major)?;
        let resources = PathBuf::from(candidate.ask("-print-resource-dir")?);
        let clang = candidate.path;
        let version = banner.lines().next().unwrap_or_default().to_owned();
        let revision = (cache::size_and_date(&clang), cache::size_and_date(&linker));
        Ok(Self {
            clang,
            linker,
            rocm: None,
            device_libraries: device_libraries_under(&resources),
            msvc_headers: find_msvc_headers(),
            version,
            major,
            revision: files::fingerprint(&revision),
        })
    }

    /// Takes the headers and the device libraries from this ROCm installation, where it has them.
    #[must_use]
    pub fn with_rocm(mut self, rocm: &Path) -> Self {
        let Ok(rocm) = std::path::absolute(rocm) else {
            return self;
        };
        self.device_libraries = device_libraries_under(&rocm).or(self.device_libraries);
        if rocm.join("include/hip/hip_runtime.h").is_file() {
            self.rocm = Some(rocm);
        }
        self
    }

    /// The absolute path of the compiler.
    pub fn clang(&self) -> &Path {
        &self.clang
    }

    /// The first line of the compiler's `--version`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The absolute path of the linker, `ld.lld`.
    pub fn linker(&self) -> &Path {
        &self.linker
    }

    /// The ROCm installation whose headers `headers = "rocm"` means, if there is one.
    pub fn rocm(&self) -> Option<&Path> {
        self.rocm.as_deref()
    }

    /// The folder of ROCm's device libraries, if there is one.
    pub fn device_libraries(&self) -> Option<&Path> {
        self.device_libraries.as_deref()
    }

    /// The folders of MSVC's C++ library and of the Windows SDK, as a value for `INCLUDE`.
    pub(super) fn msvc_headers(&self) -> Option<&OsStr> {
        self.msvc_headers.as_deref()
    }

    /// The folders whose files count as the compiler's own, even where a flag names them.
    pub(super) fn folders(&self) -> Vec<PathBuf> {
        let mut folders = rocm_folders();
        folders.extend(["/usr/include", "/usr/lib", "/usr/local/include"].map(PathBuf::from));
        folders.retain(|folder| folder.is_absolute());
        folders.extend(self.rocm.clone());
        folders.extend(self.device_libraries.clone());
        folders
    }

    /// The device libraries, if they are new enough for this target and code object version.
    pub(super) fn device_libraries_for(&self, target: TargetId, version: u8) -> Option<&Path> {
        let folder = self.device_libraries.as_deref()?;
        let processor = target.processor().to_string();
        let isa = format!(
            "oclc_isa_version_{}.bc",
            processor.trim_start_matches("gfx")
        );
        let abi = format!("oclc_abi_version_{version}00.bc");
        (folder.join(isa).is_file() && folder.join(abi).is_file()).then_some(folder)
    }

    fn first_usable(rocm: &[PathBuf]) -> Result<Self, CompileError> {
        let mut reasons = String::new();
        let mut fix = INSTALL.to_owned();
        let mut last_resort = None;
        for name in clang_names(rocm) {
            let Some(clang) = locate(&name) else {
                continue;
            };
            let refusal = match Self::new(&clang) {
                Ok(toolchain) if toolchain.major >= OLDEST_SOUND_CLANG => return Ok(toolchain),
                Ok(toolchain) => {
                    last_resort.get_or_insert(toolchain);
                    continue;
                }
                Err(refusal) => refusal,
            };
            reasons += &format!("{}\n", refusal.message);
            // Any other fix is to install a linker, which is the smallest thing to put right.
            if fix == INSTALL
                && let Some(other) = refusal.fix
            {
                fix = other;
            }
        }
        let error = CompileError::new("found no clang that can compile for AMD GPUs");
        last_resort.ok_or_else(|| error.with_output(reasons).with_fix(fix))
    }
}

/// A program that may be a usable clang.
struct Candidate<'a> {
    /// The name or path by which it was asked for, which errors repeat.
    name: &'a Path,
    path: PathBuf,
}

impl Candidate<'_> {
    /// Runs it with one flag, and returns what it prints.
    fn ask(&self, flag: &str) -> Result<String, CompileError> {
        match Command::new(&self.path)
            .args([super::gpu::TRIPLE, flag])
            .output()
        {
            Ok(output) => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
            Err(error) => {
                let reason = format!("cannot be run: {error}");
                Err(unusable(self.name, &reason).with_source(error))
            }
        }
    }

    /// The linker that it names, or else the `ld.lld` of its major version on the path.
    fn linker(&self, major: u32) -> Result<PathBuf, CompileError> {
        for name in [
            self.ask("-print-prog-name=ld.lld")?,
            format!("ld.lld-{major}"),
        ] {
            if let Some(linker) = locate(name.as_ref()) {
                return Ok(linker);
            }
        }
        let fix = if cfg!(windows) {
            format!("put the ld.lld.exe of LLVM {major} beside it, or on PATH")
        } else {
            format!("install lld (`apt install lld-{major}`)")
        };
        Err(unusable(self.name, "has no linker for GPU code").with_fix(fix))
    }
}

fn unusable(clang: &Path, reason: &str) -> CompileError {
    CompileError::new(format!("`{}` {reason}", clang.display())).with_fix(INSTALL)
}

/// The headers of the Visual Studio that Rust's own tools use, which is one that has C++ installed.
/// In a developer's prompt there are none to add, as clang inherits `INCLUDE`.
///
/// `cc::Build` is not used, because it would let `CXXFLAGS` change the GPU's code.
#[cfg(windows)]
fn find_msvc_headers() -> Option<OsString> {
    let compiler = cc::windows_registry::find(env::consts::ARCH, "cl.exe")?;
    let (_, folders) = compiler.get_envs().find(|(name, _)| *name == "INCLUDE")?;
    folders.map(OsStr::to_owned)
}

#[cfg(not(windows))]
fn find_msvc_headers() -> Option<OsString> {
    None
}

/// The folders in which ROCm may be installed, the preferred one first.
fn rocm_folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    folders.extend(variable("ROCM_PATH"));
    folders.extend(variable("HIP_PATH"));
    if folders.is_empty() {
        folders.push("/opt/rocm".into());
    }
    folders
}

/// The compilers to try, in order.
fn clang_names(rocm: &[PathBuf]) -> Vec<PathBuf> {
    let mut names = Vec::new();
    for folder in rocm {
        for bin in ["llvm/bin", "lib/llvm/bin", "bin"] {
            names.push(folder.join(bin).join("clang"));
        }
    }
    names.extend([TESTED_CLANG, "clang"].map(PathBuf::from));
    let others = numbered_clangs().into_iter();
    names.extend(others.filter(|name| name != Path::new(TESTED_CLANG)));
    names
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

/// The absolute path of a program, as it will be run from another folder.
fn locate(program: &Path) -> Option<PathBuf> {
    let folders = if program.components().count() > 1 {
        vec![PathBuf::new()]
    } else {
        search_path()
    };
    for folder in folders {
        let plain = folder.join(program);
        let mut with_suffix = plain.clone().into_os_string();
        with_suffix.push(env::consts::EXE_SUFFIX);
        for path in [PathBuf::from(with_suffix), plain] {
            if path.is_file() {
                return std::path::absolute(path).ok();
            }
        }
    }
    None
}

/// Each `clang-N` on the path, newest first.
fn numbered_clangs() -> Vec<PathBuf> {
    let mut numbers = Vec::new();
    for folder in search_path() {
        let Ok(entries) = folder.read_dir() else {
            continue;
        };
        for entry in entries.flatten() {
            numbers.extend(number_in_name(&entry.file_name()));
        }
    }
    numbers.sort_by_key(|&number| Reverse(number));
    numbers.dedup();
    numbers
        .iter()
        .map(|number| format!("clang-{number}").into())
        .collect()
}

fn number_in_name(file_name: &OsStr) -> Option<u32> {
    file_name.to_str()?.strip_prefix("clang-")?.parse().ok()
}

fn major_version(banner: &str) -> Option<u32> {
    let (_, version) = banner.split_once("clang version ")?;
    version.split('.').next()?.parse().ok()
}

fn has_device_libraries(folder: &Path) -> bool {
    folder.join("ocml.bc").is_file()
}

fn device_libraries_under(prefix: &Path) -> Option<PathBuf> {
    let folders = [
        "amdgcn/bitcode",
        "lib/amdgcn/bitcode",
        "lib/llvm/amdgcn/bitcode",
        "lib/x86_64-linux-gnu/amdgcn/bitcode",
    ];
    folders
        .map(|folder| prefix.join(folder))
        .into_iter()
        .find(|folder| has_device_libraries(folder))
}
