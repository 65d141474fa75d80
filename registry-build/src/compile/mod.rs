//! Compiles kernel sources with clang. Knows nothing of the manifest or the lock.

use std::path::PathBuf;

use registry_formats::target::TargetId;

/// The environment variables that choose the compiler, its headers and its libraries.
pub const WATCHED_VARIABLES: &[&str] =
    &["KERNEL_REGISTRY_CLANG", "ROCM_PATH", "HIP_PATH", "HIP_DEVICE_LIB_PATH"];

/// Sources that share their settings.
#[derive(Debug, Clone, Default)]
pub struct Job {
    /// The package's folder, in which the compiler runs.
    pub root: PathBuf,
    /// A folder for the cache and intermediates. Jobs may share one, even at the same time.
    pub work: PathBuf,
    /// The sources, relative to `root`.
    pub files: Vec<String>,
    /// More flags for clang.
    pub flags: Vec<String>,
    /// The targets that each file is compiled for.
    pub targets: Vec<TargetId>,
    /// 4, 5 or 6; 5 by default. Generic targets always get 6, the first that has them.
    pub code_object_version: Option<u8>,
    /// Whether all `.ll` and `.bc` files become one object.
    pub link: bool,
    /// Whether to keep the assembly and the optimised IR.
    pub keep_intermediates: bool,
}

/// One source, compiled for one target.
#[derive(Debug, Clone)]
pub struct Compiled {
    /// The source, as the job names it; of linked IR files, the first.
    pub source: String,
    /// The target that was asked for.
    pub target: TargetId,
    /// The code object with its debug information.
    pub debug: Vec<u8>,
    /// The same code without it.
    pub stripped: Vec<u8>,
    /// Every file that was read, sorted. The package's own are relative to its folder, and may be
    /// pinned; the machine's are absolute.
    pub inputs: Vec<PathBuf>,
    /// What the compiler printed, if anything.
    pub warnings: String,
    /// The kept assembly and IR.
    pub intermediates: Vec<PathBuf>,
}

/// Why sources could not be compiled.
#[derive(Debug, Clone)]
pub struct CompileError {
    /// The index of the job or host unit at fault, unless the toolchain is.
    pub job: Option<usize>,
    /// One line that says what failed.
    pub message: String,
    /// All that the compiler printed, if it ran.
    pub output: String,
    /// What to do about it, unless `output` says so.
    pub fix: Option<String>,
}

/// Compiles each job's files for each of its targets, and returns them job by job.
pub fn compile(_jobs: &[Job]) -> Result<Vec<Vec<Compiled>>, CompileError> {
    todo!()
}

/// Compiles HIP sources for the host, for `Device::cpu()`.
#[cfg(feature = "cpu")]
pub mod host {
    use std::path::{Path, PathBuf};

    /// One HIP source.
    #[derive(Debug, Clone)]
    pub struct Unit<'a> {
        /// The source, relative to the package.
        pub source: String,
        /// The flags that it was given for the GPU.
        pub flags: Vec<String>,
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
        /// Every file that was read: the package's own relative to its folder, others absolute.
        pub inputs: Vec<PathBuf>,
        /// One line each.
        pub warnings: Vec<String>,
    }

    /// Builds the units of one package. Only for build scripts: it prints Cargo's link lines.
    pub fn build(
        _work: &Path,
        _root: &Path,
        _units: &[Unit],
    ) -> Result<HostBuild, super::CompileError> {
        todo!()
    }
}
