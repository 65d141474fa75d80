//! What the tests share. A missing file or tool fails the test, and says how to get it.

pub mod generators;
mod scratch;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub use scratch::{ScratchCrate, scratch_target};

/// The root of the repository.
pub fn repository() -> &'static Path {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    here.ancestors()
        .nth(2)
        .expect("tests/support lies two folders deep")
}

/// A committed file under `tests/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    existing(
        repository().join("tests/fixtures").join(name),
        "tests/fixtures/build",
    )
}

/// A folder that `.ci/install` fills, such as `hip-6.3.3`.
pub fn installed(name: &str) -> PathBuf {
    existing(cache().join(name), ".ci/install")
}

/// Python, with the Triton that `.ci/install` provides. Triton writes a folder into `cache` for each
/// kernel that it compiles, and needs no GPU for that.
pub fn python_with_triton(cache: &Path) -> Command {
    let mut python = Command::new("python3");
    python
        .env("PYTHONPATH", installed("triton"))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("TRITON_CACHE_DIR", cache);
    python
}

/// The real library, or folder of them, that `tests/corpus.txt` lists as `id`.
pub fn corpus(id: &str) -> PathBuf {
    let row = include_str!("../../corpus.txt")
        .lines()
        .map(|line| line.split(' ').collect::<Vec<_>>())
        .find(|row| row[0] == id)
        .unwrap_or_else(|| panic!("tests/corpus.txt has no {id}"));
    let script = match row[1] {
        "large" => ".ci/fetch-corpus --large",
        _ => ".ci/fetch-corpus",
    };
    existing(cache().join("corpus").join(id).join(row[4]), script)
}

/// Whether what `tests/corpus.txt` lists as `id` has been fetched.
pub fn has_corpus(id: &str) -> bool {
    cache().join("corpus").join(id).exists()
}

/// Runs a command that may fail, but must exist.
pub fn run(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| {
        panic!(
            "cannot run {:?}: {error}; .ci/install installs the tools",
            command.get_program()
        )
    })
}

/// Runs a command that must succeed, and returns its standard output.
pub fn stdout_of(command: &mut Command) -> String {
    let output = run(command);
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {}\n{stdout}{stderr}",
        output.status
    );
    stdout.into_owned()
}

fn cache() -> PathBuf {
    match std::env::var_os("KERNEL_REGISTRY_CACHE") {
        Some(folder) => folder.into(),
        None => std::env::home_dir()
            .expect("a home folder")
            .join(".cache/kernel-registry"),
    }
}

fn existing(path: PathBuf, script: &str) -> PathBuf {
    assert!(path.exists(), "{} is missing: run {script}", path.display());
    path
}

/// Compiles HIP that needs no headers, at `-O2` unless `flags` say otherwise.
pub fn compile(clang: &str, processor: &str, flags: &[&str], source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernels.hip"), source).unwrap();
    stdout_of(
        Command::new(clang)
            .current_dir(&folder)
            .args(["-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output"])
            .args(["-nogpuinc", "-nogpulib", "-O2", "-w"])
            .arg(format!("--offload-arch={processor}"))
            .args(flags)
            .args(["kernels.hip", "-o", "kernels.hsaco"]),
    );
    fs::read(folder.path().join("kernels.hsaco")).unwrap()
}
