//! Finds a clang that can build for AMD GPUs, its linker, and what there is of ROCm.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use registry_model::target::TargetId;

use super::{CompileError, cache, files};

/// The first that writes relocatable HIP objects, verifies IR on request and knows generic targets.
const OLDEST_CLANG: u32 = 18;

const INSTALL: &str = "install clang and lld (`apt install clang-19 lld-19`) or ROCm, or set \
                       KERNEL_REGISTRY_CLANG to a clang that targets amdgcn";

/// A checked compiler and linker, with ROCm's headers and device libraries if there are any.
#[derive(Debug, Clone, Hash)]
pub struct Toolchain {
    clang: PathBuf,
    linker: PathBuf,
    rocm: Option<PathBuf>,
    device_libraries: Option<PathBuf>,
    version: String,
    /// Changes when the compiler or the linker is replaced.
    revision: String,
}

impl Toolchain {
    /// Takes `KERNEL_REGISTRY_CLANG` if it is set; else the first that serves of ROCm's clang,
    /// `clang`, and each `clang-N` on the path, newest first.
    pub fn find() -> Result<Self, CompileError> {
        let named = ["ROCM_PATH", "HIP_PATH"]
            .into_iter()
            .filter_map(variable)
            .collect::<Vec<_>>();
        let rocm = if named.is_empty() {
            vec!["/opt/rocm".into()]
        } else {
            named
        };
        let mut toolchain = match variable("KERNEL_REGISTRY_CLANG") {
            Some(clang) => Self::new(&clang).map_err(|error| CompileError {
                message: format!("KERNEL_REGISTRY_CLANG: {}", error.message),
                ..error
            })?,
            None => Self::first_that_serves(&rocm)?,
        };
        toolchain = rocm
            .iter()
            .rev()
            .fold(toolchain, |toolchain, rocm| toolchain.with_rocm(rocm));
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
        let refuse = |reason: &str| {
            CompileError::new(format!("`{}` {reason}", clang.display())).with_fix(INSTALL)
        };
        let clang = locate(clang).ok_or_else(|| refuse("was not found"))?;
        let ask = |question: &str| {
            let output = Command::new(&clang)
                .args([super::gpu::TRIPLE, question])
                .output();
            let output = output.map_err(|error| refuse(&format!("cannot be run: {error}")))?;
            Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };

        let banner = ask("--version")?;
        let major = major_version(&banner).ok_or_else(|| refuse("is not clang"))?;
        if major < OLDEST_CLANG {
            return Err(refuse(&format!(
                "is clang {major}, and {OLDEST_CLANG} or later is needed"
            )));
        }
        if !ask("-print-targets")?.contains("amdgcn") {
            return Err(refuse("was built without the amdgcn target"));
        }
        let linker = locate(ask("-print-prog-name=ld.lld")?.as_ref())
            .or_else(|| locate(format!("ld.lld-{major}").as_ref()))
            .ok_or_else(|| {
                refuse("has no linker for GPU code")
                    .with_fix(format!("install lld (`apt install lld-{major}`)"))
            })?;
        let resources = PathBuf::from(ask("-print-resource-dir")?);
        let version = banner.lines().next().unwrap_or_default().to_owned();
        let revision = (cache::size_and_date(&clang), cache::size_and_date(&linker));
        Ok(Self {
            clang,
            linker,
            rocm: None,
            device_libraries: device_libraries_under(&resources),
            version,
            revision: files::fingerprint(&revision),
        })
    }

    /// Prefers the headers and the device libraries of this ROCm installation, where it has them.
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

    /// The compiler.
    pub fn clang(&self) -> &Path {
        &self.clang
    }

    /// The first line of the compiler's `--version`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The linker.
    pub fn linker(&self) -> &Path {
        &self.linker
    }

    /// The ROCm installation whose HIP headers are used, if any is.
    pub fn rocm(&self) -> Option<&Path> {
        self.rocm.as_deref()
    }

    /// The folder of ROCm's device libraries, if there is one.
    pub fn device_libraries(&self) -> Option<&Path> {
        self.device_libraries.as_deref()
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

    fn first_that_serves(rocm: &[PathBuf]) -> Result<Self, CompileError> {
        let folders = ["llvm/bin", "lib/llvm/bin", "bin"];
        let of_rocm = rocm
            .iter()
            .flat_map(|rocm| folders.map(|bin| rocm.join(bin).join("clang")));
        let candidates = of_rocm.chain(["clang".into()]).chain(numbered_clangs());
        let mut refusals = Vec::new();
        for clang in candidates.filter_map(|clang| locate(&clang)) {
            match Self::new(&clang) {
                Ok(toolchain) => return Ok(toolchain),
                Err(refusal) => refusals.push(refusal),
            }
        }
        let reasons = refusals
            .iter()
            .map(|refusal| format!("{}\n", refusal.message))
            .collect();
        // A missing linker is the smallest thing to put right.
        let fix = refusals
            .into_iter()
            .filter_map(|refusal| refusal.fix)
            .find(|fix| fix != INSTALL);
        Err(
            CompileError::new("found no clang that can compile for AMD GPUs")
                .with_output(reasons)
                .with_fix(fix.as_deref().unwrap_or(INSTALL)),
        )
    }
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
    let spellings = folders.iter().flat_map(|folder| {
        let mut with_suffix = folder.join(program).into_os_string();
        with_suffix.push(env::consts::EXE_SUFFIX);
        [with_suffix.into(), folder.join(program)]
    });
    std::path::absolute(
        spellings
            .into_iter()
            .find(|path: &PathBuf| path.is_file())?,
    )
    .ok()
}

fn numbered_clangs() -> Vec<PathBuf> {
    let entries = search_path()
        .into_iter()
        .filter_map(|folder| folder.read_dir().ok())
        .flatten();
    let mut numbers: Vec<u32> = entries
        .filter_map(|entry| {
            entry
                .ok()?
                .file_name()
                .to_str()?
                .strip_prefix("clang-")?
                .parse()
                .ok()
        })
        .collect();
    numbers.sort_by_key(|&number| Reverse(number));
    numbers.dedup();
    numbers
        .iter()
        .map(|number| format!("clang-{number}").into())
        .collect()
}

fn major_version(banner: &str) -> Option<u32> {
    banner
        .split_once("clang version ")?
        .1
        .split('.')
        .next()?
        .parse()
        .ok()
}

fn has_device_libraries(folder: &Path) -> bool {
    folder.join("ocml.bc").is_file()
}

fn device_libraries_under(prefix: &Path) -> Option<PathBuf> {
    let folders = [
        "amdgcn/bitcode",
        "lib/amdgcn/bitcode",
        "lib/x86_64-linux-gnu/amdgcn/bitcode",
    ];
    folders
        .map(|folder| prefix.join(folder))
        .into_iter()
        .find(|folder| has_device_libraries(folder))
}
