//! Runs a file of cases on the host, as a GPU's code or as the CPU device's.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use test_support::{installed, stdout_of};

use crate::{Header, case, cpu_flags, gpu_flags, wave_size_flag};

pub(crate) struct Machine<'a> {
    folder: TempDir,
    cases: PathBuf,
    target: &'a str,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(cases: &str, target: &'a str) -> Self {
        let folder = TempDir::new().unwrap();
        let mut machine = Command::new("g++");
        machine.arg(wave_size_flag(target)).arg(case("machine.cpp"));
        stdout_of(machine.args(["-c", "-o", "machine.o"]).current_dir(&folder));
        Self {
            folder,
            cases: case(cases),
            target,
        }
    }

    pub(crate) fn run_gpu_code(&self, clang: &str, header: Header) -> String {
        let mut compile = Command::new(clang);
        compile.args(gpu_flags(header, self.target));
        compile.args(["-O1", "-fno-unroll-loops", "-S", "-emit-llvm", "-o-"]);
        let ir = stdout_of(compile.arg(&self.cases));
        fs::write(self.folder.path().join("cases.ll"), for_the_host(&ir)).unwrap();

        let mut link = Command::new("clang++-22");
        self.run(link.args(["-w", "-no-pie", "cases.ll", "machine.o"]))
    }

    pub(crate) fn run_cpu_code(&self, compiler: &str, header: Header) -> String {
        let mut compile = Command::new(compiler);
        compile.args(cpu_flags(header, self.target));
        compile.arg(format!("-DCASES=\"{}\"", self.cases.display()));
        self.run(
            compile
                .args(["-O0", "-DCPU_DEVICE"])
                .arg(case("machine.cpp")),
        )
    }

    /// Runs the cases with the host's side of NVIDIA's headers.
    pub(crate) fn run_nvidias_code(&self) -> String {
        let mut compile = Command::new("g++");
        compile.args(["-std=c++17", "-w", "-DWITH_NVIDIAS_HEADERS"]);
        for package in ["cuda_runtime", "cuda_nvcc", "cuda_cccl"] {
            let folder = installed(&format!("cuda-headers/nvidia/{package}/include"));
            compile.arg("-isystem").arg(folder);
        }
        self.run(compile.args(["machine.o", "-xc++"]).arg(&self.cases))
    }

    /// Has a compiler make the program, and returns what that prints.
    fn run(&self, compiler: &mut Command) -> String {
        stdout_of(compiler.args(["-o", "program"]).current_dir(&self.folder));
        stdout_of(&mut Command::new(self.folder.path().join("program")))
    }
}

/// Takes out of a GPU's IR what only a GPU has. Its intrinsics become calls into `machine.cpp`.
fn for_the_host(ir: &str) -> String {
    let mut text = String::new();
    for line in ir.lines() {
        if let Some(group) = line.strip_prefix("attributes #") {
            let (number, _) = group.split_once(' ').unwrap();
            text += &format!("attributes #{number} = {{ nounwind }}\n");
        } else if line.starts_with("define ") && line.contains("@cases_for_") {
            text += &line.replace(" internal ", " ");
            text += "\n";
        } else if !line.starts_with("target ") {
            text += line;
            text += "\n";
        }
    }
    for space in 1..=5 {
        text = text.replace(&format!(", addrspace({space})"), "");
        text = text.replace(&format!(" addrspace({space})"), "");
    }
    text.replace("addrspacecast", "bitcast")
        .replace(" immarg", "")
        .replace("@llvm.amdgcn.", "@amdgcn.")
        .replace("\"=v,0\"", "\"=r,0\"")
}
