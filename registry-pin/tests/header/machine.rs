//! Runs a file of cases, and returns what they print: as a GPU's machine code on the interpreter, or
//! with NVIDIA's headers on the host.

use std::collections::HashMap;
use std::fs;
use std::process::Command;
use std::sync::Arc;

use registry_cpu::{Launch, Memory, Module, Printed};
use tempfile::TempDir;
use test_support::{installed, run, stdout_of};

use crate::{Header, case, gpu_flags, wave_size, wave_size_flag};

/// The room for the log of the first thread, and for that of each other.
const FIRST_LOG_BYTES: usize = 32 << 20;
const LOG_BYTES: usize = 1 << 20;

/// The marks of `show.h`. Eight bytes follow each in a log, and all else there is text.
const REAL: u8 = 1;
const SIGNED: u8 = 2;
const UNSIGNED: u8 = 3;
const ADDRESS_OF_TEXT: u8 = 4;

/// A file of `cases`, compiled and loaded.
pub(crate) struct Program {
    pub memory: Arc<Memory>,
    module: Module,
}

impl Program {
    pub fn compile(file: &str, clang: &str, target: &str, header: Header, flags: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut compile = Command::new(clang);
        compile.args(gpu_flags(header, target)).args(flags);
        compile.args(["--no-gpu-bundle-output", "-oobject"]);
        stdout_of(compile.arg(case(file)).current_dir(&folder));
        let object = fs::read(folder.path().join("object")).unwrap();
        let memory = Arc::new(Memory::new());
        let module = Module::load(&memory, &object).unwrap();
        Self { memory, module }
    }

    pub fn run(&self, kernel: &str, launch: &Launch<'_>) -> (registry_cpu::Result<()>, Printed) {
        let kernel = self.module.kernel(kernel).unwrap();
        kernel.launch_with_output(launch)
    }
}

/// Runs the cases in a block of two waves.
pub(crate) fn run_gpu_code(cases: &str, clang: &str, target: &str, header: Header) -> String {
    let flags = ["-fno-unroll-loops", &cases_flag(cases)];
    let program = Program::compile("machine.hip", clang, target, header, &flags);
    let block = [8, wave_size(target) / 8, 2];
    interpret(&program, block)
        .unwrap_or_else(|fault| panic!("{cases} with {header:?}, {clang}, {target}: {fault}"))
}

/// What all threads print, one after another.
fn interpret(program: &Program, block: [u32; 3]) -> registry_cpu::Result<String> {
    let memory = &program.memory;
    let mut starts = vec![memory.allocate(&vec![0; FIRST_LOG_BYTES])];
    for _ in 1..block.iter().product() {
        starts.push(memory.allocate(&vec![0; LOG_BYTES]));
    }
    let pointers = Vec::from_iter(starts.iter().flat_map(|start| start.to_le_bytes()));
    let ends = memory.allocate(&pointers);
    let args = ends.to_le_bytes();
    program
        .run("run", &Launch::new([7, 5, 3], block, &args))
        .0?;

    let ends = memory.read(ends, pointers.len()).unwrap();
    let mut logs = Vec::new();
    for (&start, &end) in starts.iter().zip(ends.as_chunks().0) {
        let size = u64::from_le_bytes(end) - start;
        logs.extend(memory.read(start, size as usize).unwrap());
    }
    let mut texts = HashMap::new();
    Ok(text_of(&logs, |address| {
        let text = texts
            .entry(address)
            .or_insert_with(|| c_string(memory, address));
        text.clone()
    }))
}

fn c_string(memory: &Memory, start: u64) -> String {
    let bytes = (start..).map(|address| memory.read(address, 1).unwrap()[0]);
    bytes
        .take_while(|&byte| byte != 0)
        .map(char::from)
        .collect()
}

/// Runs the cases with the host's side of NVIDIA's headers, for a block of two such waves.
pub(crate) fn run_nvidias_code(cases: &str, target: &str) -> String {
    let folder = TempDir::new().unwrap();
    let mut compile = Command::new("g++");
    compile.args(["-std=c++17", "-w", "-DWITH_NVIDIAS_HEADERS", "-oprogram"]);
    for package in ["cuda_runtime", "cuda_nvcc", "cuda_cccl"] {
        let headers = installed(&format!("cuda-headers/nvidia/{package}/include"));
        compile.arg("-isystem").arg(headers);
    }
    compile.arg(wave_size_flag(target));
    compile.arg(cases_flag(cases)).arg(case("machine.cpp"));
    stdout_of(compile.current_dir(&folder));
    let output = run(&mut Command::new(folder.path().join("program")));
    assert!(output.status.success(), "{}", output.status);
    text_of(&output.stdout, |_| panic!("the host logs the text itself"))
}

fn cases_flag(cases: &str) -> String {
    format!("-DCASES=\"{}\"", case(cases).display())
}

fn text_of(mut log: &[u8], mut text_at: impl FnMut(u64) -> String) -> String {
    let mut text = String::new();
    while let Some(&byte) = log.split_off_first() {
        if !matches!(byte, REAL | SIGNED | UNSIGNED | ADDRESS_OF_TEXT) {
            text.push(byte.into());
            continue;
        }
        let bytes = log.split_off(..8).unwrap().try_into().unwrap();
        text += &match byte {
            REAL => format!(" {}", f64::from_le_bytes(bytes)),
            SIGNED => format!(" {}", i64::from_le_bytes(bytes)),
            UNSIGNED => format!(" {}", u64::from_le_bytes(bytes)),
            _ => text_at(u64::from_le_bytes(bytes)),
        };
    }
    text
}
