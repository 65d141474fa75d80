//! Runs a few lines of assembly on one wave, from a chosen [`State`].

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use cpu_tests::Program;
use object::{Object, ObjectSymbol};
use registry_cpu::{Kernel, Launch, Result};
use test_support::{run, stdout_of};

use crate::gpu::Gpu;
use crate::state::{EXEC, M0, SCALARS, State, VCC};

/// The address of [`State::memory`]. It crosses a multiple of 4 GiB, so that a lost carry shows.
pub const MEMORY: u64 = 0x7_ffff_f800;
const REGISTERS: u64 = 0x9_0000_0000;
pub const LDS_SIZE: usize = 8192;
pub const STACK_SIZE: usize = 128;

/// The scalar registers that the kernel loads and stores, in their order in memory. `scc` follows.
const SPECIAL_SCALARS: [usize; 5] = [VCC, VCC + 1, EXEC, EXEC + 1, M0];
const SCALAR_WORDS: usize = SCALARS + 8;

/// A kernel that loads a state, jumps to one of its cases, and stores the state again.
///
/// A case may use `v100` to `v119` and `s40` to `s59` for itself. `v120` holds the lane's number,
/// `s[92:93]` the address of the state's memory, and `s[88:91]` the stack's descriptor where
/// the GPU has one. The macro `wait` waits for all loads and stores.
pub struct Bench {
    gpu: Gpu,
    program: Program,
    kernel: Kernel,
    /// How far each case lies from the label `origin`.
    offsets: Vec<u64>,
}

impl Bench {
    /// `vectors` is how many vector registers a state has.
    pub fn new(gpu: Gpu, vectors: usize, cases: &[impl AsRef<str>]) -> Self {
        let object = link(gpu, &source(gpu, vectors, cases));
        let elf = object::File::parse(&*object).unwrap();
        let labels: HashMap<_, _> = elf
            .symbols()
            .map(|label| (label.name().unwrap(), label.address()))
            .collect();
        let offsets =
            (0..cases.len()).map(|case| labels[&*format!("case{case}")] - labels["origin"]);
        let program = Program::load(&object);
        Self {
            gpu,
            kernel: program.module.kernel("bench").unwrap(),
            program,
            offsets: offsets.collect(),
        }
    }

    pub fn run(&self, case: usize, before: &State) -> Result<State> {
        let mut after = before.clone();
        let mut words = before.scalars[..SCALARS].to_vec();
        words.extend(SPECIAL_SCALARS.map(|register| before.scalars[register]));
        words.extend([before.scc.into(), 0, 0]);
        words.extend_from_slice(before.vectors.as_flattened());

        let args = [REGISTERS, self.offsets[case], MEMORY];
        let launch = Launch::new(
            [1; 3],
            [self.gpu.lanes as u32, 1, 1],
            bytemuck::cast_slice(&args),
        );
        let memory = &self.program.memory;
        // SAFETY: both vectors are initialised and distinct, and are not touched until they are removed below.
        unsafe {
            memory.insert(REGISTERS, bytemuck::cast_slice_mut::<_, u8>(&mut words));
            memory.insert(MEMORY, after.memory.as_mut_slice());
        }
        let outcome = self.kernel.launch(&launch);
        memory.remove(REGISTERS);
        memory.remove(MEMORY);
        outcome?;

        after.scalars[..SCALARS].copy_from_slice(&words[..SCALARS]);
        for (register, word) in SPECIAL_SCALARS.into_iter().zip(&words[SCALARS..]) {
            after.scalars[register] = *word;
        }
        after.scc = words[SCALARS + SPECIAL_SCALARS.len()] != 0;
        after
            .vectors
            .as_flattened_mut()
            .copy_from_slice(&words[SCALAR_WORDS..]);
        Ok(after)
    }

    pub fn reached(&self) -> BTreeSet<&'static str> {
        self.program.module.reached()
    }
}

/// Assembly that runs with the state's memory in LDS.
pub fn in_lds(assembly: &str) -> String {
    format!("s_call_b64 s[94:95], fill_lds\n{assembly}\ns_call_b64 s[94:95], dump_lds")
}

/// Assembly that runs with [`STACK_SIZE`] bytes of the state's memory in each lane's stack.
pub fn in_stack(assembly: &str) -> String {
    format!("s_call_b64 s[94:95], fill_stack\n{assembly}\ns_call_b64 s[94:95], dump_stack")
}

/// Keeps those of `candidates` whose assembly, of one line, LLVM accepts.
pub fn keep_valid<T>(gpu: Gpu, candidates: &mut Vec<T>, assembly: impl Fn(&T) -> String) {
    let folder = tempfile::tempdir().unwrap();
    let lines: Vec<_> = candidates.iter().map(assembly).collect();
    let output = run(&mut assembler(gpu, folder.path(), &lines.join("\n")));
    let mut invalid = HashSet::new();
    for message in String::from_utf8(output.stderr).unwrap().lines() {
        if message.starts_with("code.s:") {
            invalid.insert(message.split(':').nth(1).unwrap().parse::<usize>().unwrap());
        }
    }
    let mut line_numbers = 1..;
    candidates.retain(|_| !invalid.contains(&line_numbers.next().unwrap()));
}

fn assembler(gpu: Gpu, folder: &Path, source: &str) -> Command {
    fs::write(folder.join("code.s"), source).unwrap();
    let mut command = Command::new("llvm-mc-22");
    command
        .current_dir(folder)
        .args([
            "-triple=amdgcn-amd-amdhsa",
            "-filetype=obj",
            "code.s",
            "-o",
            "code.o",
        ])
        .arg(format!("-mcpu={}", gpu.processor))
        .arg(format!("-mattr=+wavefrontsize{}", gpu.lanes));
    if gpu.generation() >= 11 {
        command.arg("-mattr=+real-true16");
    }
    command
}

fn link(gpu: Gpu, source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    stdout_of(&mut assembler(gpu, folder.path(), source));
    stdout_of(
        Command::new("ld.lld-22")
            .current_dir(&folder)
            .args(["-shared", "code.o", "-o", "code.so"]),
    );
    fs::read(folder.path().join("code.so")).unwrap()
}

fn source(gpu: Gpu, vectors: usize, cases: &[impl AsRef<str>]) -> String {
    let symbols = [
        ("GENERATION", gpu.generation() as usize),
        ("LANES", gpu.lanes),
        ("SETS_UP_STACK", gpu.sets_up_stack().into()),
        ("VECTORS", vectors),
        ("LDS_SIZE", LDS_SIZE),
        ("STACK_SIZE", STACK_SIZE),
    ];
    let mut source = format!(".macro wait\n{}\n.endm\n", gpu.wait());
    for (name, value) in symbols {
        writeln!(source, ".set {name}, {value}").unwrap();
    }
    source += include_str!("bench.s");
    for (number, case) in cases.iter().enumerate() {
        writeln!(
            source,
            "case{number}:\n{}\ns_setpc_b64 s[84:85]",
            case.as_ref()
        )
        .unwrap();
    }
    source += &descriptor(gpu);
    write!(
        source,
        ".amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: bench
    .symbol: bench.kd
    .args:
      - {{ .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }}
      - {{ .offset: 8, .size: 8, .value_kind: by_value }}
      - {{ .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global }}
    .kernarg_segment_size: 24
    .kernarg_segment_align: 8
    .group_segment_fixed_size: {LDS_SIZE}
    .private_segment_fixed_size: {STACK_SIZE}
    .wavefront_size: {}
    .max_flat_workgroup_size: 64
    .sgpr_count: 96
    .vgpr_count: 128
.end_amdgpu_metadata
",
        gpu.lanes
    )
    .unwrap();
    source
}

fn descriptor(gpu: Gpu) -> String {
    let mut fields = vec![
        ("user_sgpr_kernarg_segment_ptr", 1),
        ("system_sgpr_workgroup_id_x", 0),
        ("kernarg_size", 24),
        ("group_segment_fixed_size", LDS_SIZE),
        ("private_segment_fixed_size", STACK_SIZE),
        ("next_free_sgpr", 96),
        ("float_denorm_mode_32", if gpu.flushes { 0 } else { 3 }),
    ];
    if gpu.is_cdna2_or_later() {
        fields.extend([("next_free_vgpr", 256), ("accum_offset", 128)]);
    } else {
        fields.push(("next_free_vgpr", 128));
    }
    if gpu.generation() < 12 {
        fields.push(("ieee_mode", gpu.is_in_ieee_mode().into()));
    }
    if gpu.sets_up_stack() {
        fields.push(("user_sgpr_private_segment_buffer", 1));
        fields.push(("user_sgpr_flat_scratch_init", 1));
        fields.push(("system_sgpr_private_segment_wavefront_offset", 1));
    } else {
        fields.push(("enable_private_segment", 1));
    }
    let mut text = String::from(".rodata\n.p2align 6\n.amdhsa_kernel bench\n");
    for (name, value) in fields {
        writeln!(text, ".amdhsa_{name} {value}").unwrap();
    }
    text + ".end_amdhsa_kernel\n"
}
