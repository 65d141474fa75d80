//! Compiling sources, with real compilers.

mod assumptions;
mod cache;
mod errors;
mod headers;
mod inputs;
mod left_out;
mod lines;
mod objects;
mod toolchain;

use std::fs;
use std::path::Path;

use registry_pin::compile::{CompileError, Compiled, Job, Toolchain, compile_with};
use tempfile::TempDir;

const CLANGS: [&str; 2] = ["clang-19", "clang-22"];

/// Needs none of HIP's headers, so it compiles in a tenth of the time.
const OPENCL: &str = "kernel void k(global float* x) { *x = VALUE; }";

const BARE_HIP: &str = r#"extern "C" __attribute__((global)) void k(float* x) { *x = VALUE; }"#;

fn clang(name: &str) -> Toolchain {
    Toolchain::new(name.as_ref()).unwrap_or_else(|error| panic!("{error}"))
}

fn with_device_libraries(name: &str) -> Toolchain {
    clang(name).with_rocm(&test_support::installed("device-libs"))
}

/// A package's folder, with a space in its path.
struct Package(TempDir);

impl Package {
    fn new(files: &[(&str, &str)]) -> Self {
        let package = Self(TempDir::with_prefix("a package").unwrap());
        files
            .iter()
            .for_each(|(name, text)| package.write(name, text));
        package
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn job(&self, files: &[&str], targets: &[&str]) -> Job {
        Job {
            root: self.root().to_owned(),
            work: self.root().join("target/work"),
            files: files.iter().map(|&file| file.to_owned()).collect(),
            flags: vec!["-DVALUE=1".to_owned()],
            targets: targets
                .iter()
                .map(|target| target.parse().unwrap())
                .collect(),
            ..Job::default()
        }
    }
}

fn try_compile(toolchain: &Toolchain, job: &Job) -> Result<Vec<Compiled>, CompileError> {
    Ok(compile_with(toolchain, std::slice::from_ref(job))?.remove(0))
}

fn compile(toolchain: &Toolchain, job: &Job) -> Vec<Compiled> {
    try_compile(toolchain, job).unwrap_or_else(|error| panic!("{error}"))
}

fn error_of(toolchain: &Toolchain, job: &Job) -> String {
    try_compile(toolchain, job)
        .map(drop)
        .expect_err("it must not compile")
        .to_string()
}

/// The files of the package that were read.
#[cfg(unix)]
fn own_files(inputs: &registry_pin::compile::Inputs) -> Vec<&str> {
    let own = inputs.read.iter().filter(|path| path.is_relative());
    own.map(|path| path.to_str().unwrap()).collect()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

/// Writes a shell script that can be run.
#[cfg(unix)]
fn script(package: &Package, name: &str, body: &str) -> std::path::PathBuf {
    // Through another process: a file that we had open could be inherited by a child that another
    // test is starting, and would then be refused as busy.
    package.write("script.txt", &format!("#!/bin/sh\n{body}\n"));
    let mut install = std::process::Command::new("install");
    test_support::stdout_of(
        install
            .args(["-D", "script.txt", name])
            .current_dir(package.root()),
    );
    package.root().join(name)
}
