//! Compiles kernel sources with clang. Knows nothing of the manifest or the lock.

mod assumptions;
mod cache;
mod command;
mod demands;
mod error;
mod files;
mod flags;
mod gpu;
mod headers;
mod inputs;
mod left_out;
mod parallel;
mod remedy;
mod task;
mod tool;
mod toolchain;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::PathBuf;

use registry_model::lock::LeftOutKernel;
use registry_model::source::Headers;
use registry_model::target::TargetId;

use assumptions::Assumptions;
pub use error::CompileError;
pub use files::write_atomically;
use flags::Flags;
use gpu::{Build, Folders};
pub use inputs::{Inputs, Unpinnable, files_named_by};
use left_out::Omission;
use task::Task;
pub use toolchain::Toolchain;

/// The environment variables that choose the compiler, its headers and its libraries.
pub fn watched_variables() -> Vec<&'static str> {
    let mut variables = vec![
        "KERNEL_REGISTRY_CLANG",
        "ROCM_PATH",
        "HIP_PATH",
        "HIP_DEVICE_LIB_PATH",
    ];
    variables.extend(inputs::VARIABLES);
    variables
}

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
    /// The code object version: 4, 5 (the default) or 6. Generic targets always get 6, the first
    /// that has them.
    pub code_object_version: Option<u8>,
    /// The headers of HIP and CUDA files. Without them, each file's extension decides.
    pub headers: Option<Headers>,
    /// Whether all `.ll` and `.bc` files become one object.
    pub link: bool,
    /// Whether to keep the assembly and the optimised IR.
    pub keep_intermediates: bool,
    /// Whether to compile even what the cache has.
    pub ignores_cache: bool,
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
    /// The same code object without its debug information.
    pub stripped: Vec<u8>,
    /// All that it follows from.
    pub inputs: Inputs,
    /// What the compiler printed, if anything.
    pub warnings: String,
    /// The source's kernels that the object lacks.
    pub left_out: Vec<LeftOutKernel>,
    /// The kept assembly and IR.
    pub intermediates: Vec<PathBuf>,
}

/// Compiles each job's files for each of its targets, and returns them job by job. Looks for a
/// compiler only if there is a job.
pub fn compile(jobs: &[Job]) -> Result<Vec<Vec<Compiled>>, CompileError> {
    if jobs.is_empty() {
        Ok(Vec::new())
    } else {
        compile_with(&Toolchain::find()?, jobs)
    }
}

/// Like [`compile`], with a toolchain of the caller's choice.
pub fn compile_with(
    toolchain: &Toolchain,
    jobs: &[Job],
) -> Result<Vec<Vec<Compiled>>, CompileError> {
    let folders = jobs.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
    let mut builds = Vec::new();
    for (index, (job, folders)) in jobs.iter().zip(&folders).enumerate() {
        let of_job = builds_of(job, toolchain, folders).map_err(|error| error.in_job(index))?;
        builds.extend(of_job.into_iter().map(|build| (index, build)));
    }
    let objects = parallel::try_map(&builds, |(index, build)| {
        build.run().map_err(|error| error.in_job(*index))
    })?;

    let mut by_job = vec![Vec::new(); jobs.len()];
    for ((index, _), object) in builds.iter().zip(objects) {
        by_job[*index].push(object);
    }
    Ok(by_job)
}

/// The objects of one source, or the error of the first target for which it does not compile.
pub type Attempt = Result<Vec<Compiled>, CompileError>;

/// Compiles each of the job's files, whatever becomes of the others.
pub fn compile_each(job: &Job) -> Result<BTreeMap<String, Attempt>, CompileError> {
    let (toolchain, folders) = (Toolchain::find()?, prepare(job)?);
    let builds = builds_of(job, &toolchain, &folders)?;
    let Ok(results) = parallel::try_map(&builds, |build| Ok::<_, Infallible>(build.run()));
    let mut by_source = BTreeMap::<String, Vec<_>>::new();
    for (build, result) in builds.iter().zip(results) {
        let source = build.task.source().to_owned();
        by_source.entry(source).or_default().push(result);
    }
    let mut attempts = BTreeMap::new();
    for (source, results) in by_source {
        attempts.insert(source, results.into_iter().collect());
    }
    Ok(attempts)
}

fn builds_of<'a>(
    job: &'a Job,
    toolchain: &'a Toolchain,
    folders: &'a Folders,
) -> Result<Vec<Build<'a>>, CompileError> {
    let tasks = Task::all(job)?;
    let flags = Flags::read(&job.flags, &folders.root)?;
    let mut builds = Vec::new();
    for task in tasks {
        builds.push(Build {
            assumed: Assumptions::of_task(&task, &flags),
            overrules_flags: false,
            ignores_cache: job.ignores_cache,
            omission: Omission::Nothing,
            toolchain,
            folders,
            task,
        });
    }
    Ok(builds)
}

fn prepare(job: &Job) -> Result<Folders, CompileError> {
    let work = files::absolute(&job.work)?;
    Ok(Folders {
        root: files::absolute(&job.root)?,
        our_headers: headers::install(&work)?,
        work,
    })
}
