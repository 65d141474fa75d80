//! Compiles HIP sources for the host, for `Device::cpu()`.
//!
//! Each source becomes one object file whose only global symbol is its table of kernels. The
//! tables form a list, so the generated code needs the name of the first alone.

mod flags;
mod ignored;
mod isolate;
mod lockstep;
mod table;
mod unmatched;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use registry_model::digest::Fnv1a;

use super::cache::{self, Made, Products};
use super::files::{self, Scratch, fingerprint};
use super::flags::Flags;
use super::inputs::{Inputs, Subject};
use super::{CompileError, Headers, headers, inputs, parallel, tool, toolchain};
use table::Table;

/// The usual way round an error of the host's compiler.
const NOT_PORTABLE: &str = "the CPU device has no AMD builtins, assembly or ROCm headers: put such \
                            code under `#ifdef __HIP_DEVICE_COMPILE__`, with plain C++ after `#else`";

/// What a unit is compiled with in place of [`package_symbol`], which has the same length. That
/// changes with every source, so with it one edit would compile them all again.
const STAND_IN: &str = "kernel_registry_host_xxxxxxxxxxxxxxxx";

/// One HIP or CUDA source.
#[derive(Debug, Clone)]
pub struct Unit<'a> {
    /// The source, relative to the package.
    pub source: String,
    /// The flags that it was given for the GPU.
    pub flags: Vec<String>,
    /// The headers that it was given for the GPU.
    pub headers: Option<Headers>,
    /// The paths by which the audit record knows its code objects.
    pub object_paths: Vec<String>,
    /// One of those objects, which gives argument offsets, variables and the wave size.
    pub object: &'a [u8],
    /// The symbols of the kernels to make launchable, phases too.
    pub kernels: Vec<String>,
}

/// A static library that Cargo has been told to link.
#[derive(Debug, Default)]
pub struct HostBuild {
    /// The symbol of its `HostTable`; `None` with no units, or on a platform with no CPU device.
    pub symbol: Option<String>,
    /// What each unit depends on.
    pub inputs: Vec<Inputs>,
    /// Warnings about the sources, each on one line.
    pub warnings: Vec<String>,
}

/// Builds the units of one package. Only for build scripts: it prints Cargo's link lines.
pub fn build(work: &Path, root: &Path, units: &[Unit]) -> Result<HostBuild, CompileError> {
    if units.is_empty() {
        return Ok(HostBuild::default());
    }
    if !platform_has_cpu_device() {
        let warning = "no kernel has a host build: the CPU device needs x86-64 or AArch64 Linux";
        return Ok(HostBuild {
            warnings: vec![warning.to_owned()],
            ..HostBuild::default()
        });
    }
    let work = files::absolute(work)?;
    let root = files::absolute(root)?;
    let mut cc = cc::Build::new();
    // Kernels use nothing of the C++ library's binary, which could clash with the one HIP loads.
    cc.cpp(true)
        .cpp_link_stdlib(None)
        .opt_level(2)
        .warnings(false)
        // A GPU rounds after each operation on a `_Float16`.
        .flag_if_supported("-fexcess-precision=16")
        .out_dir(&work);
    let compiler = Compiler::new(&cc, &work, &root)?;

    let symbol = package_symbol(units);
    let numbered = units.iter().enumerate().collect::<Vec<_>>();
    let compiled = parallel::try_map(&numbered, |&(index, unit)| {
        let next = (index + 1 < units.len()).then(|| table_symbol(STAND_IN, 1));
        Table::new(unit, table_symbol(STAND_IN, 0), next)
            .and_then(|table| compiler.compile(unit, &table))
            .map_err(|error| error.in_job(index))
    })?;

    let mut inputs = Vec::new();
    let mut warnings = Vec::new();
    for (index, products) in compiled.into_iter().enumerate() {
        let object = work.join(format!("host-{index}.o"));
        let mut bytes = products.files.concat();
        name_tables(&mut bytes, &symbol, index);
        files::write(&object, &bytes)?;
        cc.object(object);
        let read = Vec::from_iter(products.inputs.read.iter().cloned());
        warnings.extend(lockstep::warnings(&root, &read));
        inputs.push(products.inputs);
        warnings.extend(products.warnings.lines().map(String::from));
    }
    cc.try_compile(&symbol).map_err(cc_failure)?;
    // Sources that share a header have its warnings in common.
    warnings.sort();
    warnings.dedup();
    Ok(HostBuild {
        symbol: Some(table_symbol(&symbol, 0)),
        warnings,
        inputs,
    })
}

fn platform_has_cpu_device() -> bool {
    let os = env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    let arch = env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
    os == "linux" && (arch == "x86_64" || arch == "aarch64")
}

/// The symbol of one unit's table. All have one length.
fn table_symbol(package_symbol: &str, index: usize) -> String {
    format!("{package_symbol}_{index:08x}")
}

/// Replaces the stand-ins in the object of the unit at `index` with the real symbols.
fn name_tables(object: &mut [u8], package_symbol: &str, index: usize) {
    for step in [0, 1] {
        let stand_in = table_symbol(STAND_IN, step);
        let real = table_symbol(package_symbol, index + step);
        for start in 0..object.len() {
            if object[start..].starts_with(stand_in.as_bytes()) {
                object[start..start + stand_in.len()].copy_from_slice(real.as_bytes());
            }
        }
    }
}

/// A symbol that no other package in a program has, and that is the same in any folder.
fn package_symbol(units: &[Unit]) -> String {
    let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(|name| env::var(name).ok());
    let mut contents = Vec::new();
    for unit in units {
        contents.push((&unit.object_paths, &unit.kernels, Fnv1a::of(unit.object)));
    }
    let identity = format!("{package:?}{contents:?}");
    format!("kernel_registry_host_{}", Fnv1a::of(identity.as_bytes()))
}

fn no_compiler(cause: CompileError) -> CompileError {
    cause
        .within("cannot build kernels for the CPU device")
        .with_fix("install g++ or clang++ (`apt install g++`), or name one in CXX")
}

fn cc_failure(error: cc::Error) -> CompileError {
    no_compiler(CompileError::new(error.to_string()))
}

struct Compiler<'a> {
    tool: cc::Tool,
    version: String,
    headers: PathBuf,
    work: &'a Path,
    root: &'a Path,
}

impl<'a> Compiler<'a> {
    fn new(cc: &cc::Build, work: &'a Path, root: &'a Path) -> Result<Self, CompileError> {
        let tool = cc.try_get_compiler().map_err(cc_failure)?;
        let failure = format!("`{}` does not work", tool.path().display());
        let version =
            tool::run(tool.to_command().arg("--version"), root, &failure).map_err(no_compiler)?;
        Ok(Self {
            tool,
            version,
            headers: headers::install(work)?,
            work,
            root,
        })
    }

    fn compile(&self, unit: &Unit, table: &Table) -> Result<Products, CompileError> {
        let flags = Flags::read(&unit.flags, self.root)?.spelt_out();
        let command = self.command(unit, &flags, table);
        let key = fingerprint(&(format!("{command:?}"), &flags, &self.version, table));
        let name = format!(
            "host-{}",
            fingerprint(&(&unit.source, &unit.flags, unit.headers))
        );
        let entry = self.work.join("cache").join(name);
        // CXXFLAGS may name folders and files too.
        let mut words = Vec::new();
        for word in self.tool.args() {
            words.push(word.to_string_lossy().into_owned());
        }
        for word in flags::for_the_host(&flags, self.tool.is_like_clang()) {
            words.push(word.to_owned());
        }
        let subject = Subject {
            root: self.root,
            work: self.work,
            sources: vec![&unit.source],
            flags: words,
            toolchain_folders: toolchain::system_folders(),
            heeds_variables: true,
        };
        cache::get_or_make(&entry, &subject, &key, || self.make(unit, &flags, table))
    }

    fn make(&self, unit: &Unit, flags: &[String], table: &Table) -> Result<Made, CompileError> {
        let scratch = Scratch::new(self.work)?;
        let text = scratch.join("table.cpp");
        let object = scratch.join("table.o");
        let dependencies = scratch.join("table.d");
        files::write(&text, table.text.as_bytes())?;
        let failure = format!("cannot compile `{}` for the CPU device", unit.source);
        let run = |command: &mut Command| {
            tool::run(command, self.root, &failure).map_err(|error| error.with_fix(NOT_PORTABLE))
        };
        let mut preprocess = self.command(unit, flags, table);
        let preprocessed = run(preprocess.arg("-E").arg(&text))?;
        ignored::refuse(&preprocessed, self.tool.is_like_clang())?;

        let mut command = self.command(unit, flags, table);
        command.arg(tool::joined(
            "-ffile-prefix-map=",
            scratch.path(),
            "=/kernel-registry",
        ));
        command
            .args(["-MD", "-MT", "object", "-MF"])
            .arg(&dependencies);
        command.arg("-c").arg(&text).arg("-o").arg(&object);
        run(&mut command)?;

        let mut bytes = files::read(&object)?;
        if isolate::isolate(&mut bytes, &table.symbol, &table.variables).is_none() {
            let cause = "the compiler did not write a plain 64-bit ELF object";
            return Err(no_compiler(CompileError::new(cause)));
        }
        let listed = inputs::from_dependency_file(&dependencies)?;
        let mut read = Vec::new();
        for path in listed.iter().filter(|path| !path.starts_with(self.work)) {
            read.push(inputs::name_of(path, self.root));
        }
        let mut warnings = unmatched::flag_warnings(&unit.source, flags);
        warnings.extend(unmatched::macro_warnings(
            self.root,
            &read,
            table.wave_size,
            unit.headers,
        ));
        Ok(Made {
            files: vec![bytes],
            listed,
            ir: String::new(),
            warnings: warnings.join("\n"),
        })
    }

    fn command(&self, unit: &Unit, flags: &[String], table: &Table) -> Command {
        let mut command = self.tool.to_command();
        command.args([
            // CXXFLAGS, which is meant for other code, may have asked for the opposite.
            "-fno-fast-math",
            "-std=c++17",
            "-fno-exceptions",
            "-fno-rtti",
            "-fno-threadsafe-statics",
        ]);
        command.args([
            "-fno-strict-aliasing",
            "-fno-math-errno",
            "-fvisibility=hidden",
            "-fno-lto",
        ]);
        // The same numbers on every host, and a crash rather than corruption if a stack overflows.
        command.args([
            "-ffp-contract=off",
            "-fsigned-char",
            "-fstack-clash-protection",
            "-w",
        ]);
        // Clang lists symbols by index in a section of its own, which `isolate` would make stale.
        // GCC calls a null initialiser for `extern __shared__` in a template.
        command.arg(if self.tool.is_like_clang() {
            "-fno-addrsig"
        } else {
            "-fno-extern-tls-init"
        });
        if self.tool.is_like_gnu() {
            // On AArch64 it would count on 64 KiB, but a fiber's guard is one page.
            command.arg("--param=stack-clash-protection-guard-size=12");
        }
        command.args(headers::flags(&self.headers, unit.headers, "-I"));
        command.arg(format!("-DKERNEL_REGISTRY_WAVE_SIZE={}", table.wave_size));
        command
            .args(["-include", "kernel_registry/table.h"])
            .args(flags::for_the_host(flags, self.tool.is_like_clang()));
        command
            .arg("-include")
            .arg(Path::new(".").join(&unit.source));
        command
    }
}
