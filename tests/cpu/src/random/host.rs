//! Runs kernels on the host, for the answers that the interpreter must give.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use test_support::{run, stdout_of};

use super::generate::{Kernel, source_of};
use super::setting::{LANGUAGE, Wave};

/// Kernels that are compiled for the host.
pub struct HostProgram {
    program: PathBuf,
    inputs: PathBuf,
}

impl HostProgram {
    pub fn build(folder: &Path, kernels: &[Kernel], inputs: &[u8]) -> Self {
        let host = Self {
            program: folder.join("host"),
            inputs: folder.join("inputs"),
        };
        let source = folder.join("host.cpp");
        fs::write(&source, source_of(kernels)).unwrap();
        fs::write(&host.inputs, inputs).unwrap();
        stdout_of(
            Command::new("clang++-22")
                .args(LANGUAGE)
                // Without these the host keeps more bits between two operations than a GPU does.
                .args(["-Xclang", "-ffloat16-excess-precision=none"])
                .args(["-Xclang", "-fbfloat16-excess-precision=none"])
                // A kernel with undefined behaviour has no right answer.
                .arg("-fsanitize=shift,integer-divide-by-zero,float-cast-overflow,builtin,bounds")
                .args(["-fsanitize-trap=all", "-O0", "-o"])
                .args([&host.program, &source]),
        );
        host
    }

    /// The outputs of all kernels, one after another.
    pub fn run(&self, wave: Wave) -> Vec<u8> {
        let output = run(Command::new(&self.program)
            .args([wave.size.to_string(), wave.permute_span.to_string()])
            .stdin(File::open(&self.inputs).unwrap()));
        assert!(
            output.status.success(),
            "{}: {}",
            self.program.display(),
            output.status
        );
        output.stdout
    }
}
