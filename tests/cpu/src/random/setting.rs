//! The ways in which a kernel is compiled for a GPU.

use std::fmt;
use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use test_support::run;

/// Each processor with each of its wave sizes. Neighbours are of different families, since they get
/// the same kernels.
const TARGETS: [(&str, u32); 21] = [
    ("gfx942", 64),
    ("gfx1100", 32),
    ("gfx1201", 64),
    ("gfx900", 64),
    ("gfx1030", 32),
    ("gfx1151", 64),
    ("gfx90a", 64),
    ("gfx1201", 32),
    ("gfx1010", 64),
    ("gfx950", 64),
    ("gfx1100", 64),
    ("gfx10-3-generic", 32),
    ("gfx906", 64),
    ("gfx1151", 32),
    ("gfx1030", 64),
    ("gfx908", 64),
    ("gfx1010", 32),
    ("gfx12-generic", 32),
    ("gfx9-generic", 64),
    ("gfx11-generic", 32),
    ("gfx1200", 32),
];

/// What makes the language mean the same for a GPU and for the host.
pub const LANGUAGE: [&str; 5] = [
    "-std=c++20",
    "-w",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
];

/// Options that make a compiler choose other instructions.
const OPTIONS: [&str; 4] = [
    "-munsafe-fp-atomics",
    "-mcumode",
    "-mllvm=-amdgpu-atomic-optimizer-strategy=DPP",
    "-mllvm=-amdgpu-use-divergent-register-indexing",
];

/// What a kernel's results may depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wave {
    pub size: u32,
    /// The lanes that `ds_permute` and `ds_bpermute` work within.
    pub permute_span: u32,
}

/// A compiler, a target and options.
#[derive(Clone)]
pub struct Setting {
    clang: &'static str,
    level: &'static str,
    processor: &'static str,
    options: Vec<&'static str>,
    pub wave: Wave,
}

impl Setting {
    /// Successive values of `turn` go through all targets.
    pub fn random(turn: u64, rng: &mut Rng) -> Self {
        let (processor, size) = TARGETS[turn as usize % TARGETS.len()];
        let permutes_in_halves = processor.starts_with("gfx10") || processor.starts_with("gfx11");
        Self {
            clang: rng.choice(compilers_of(processor)).unwrap(),
            level: rng
                .choice(["-O0", "-O1", "-O2", "-O2", "-O3", "-O3"])
                .unwrap(),
            processor,
            options: OPTIONS.into_iter().filter(|_| rng.bool()).collect(),
            wave: Wave {
                size,
                permute_span: if permutes_in_halves { 32 } else { size },
            },
        }
    }

    /// The same target with each compiler, with and without optimisation.
    pub fn second_opinions(&self) -> Vec<Self> {
        let mut settings = Vec::new();
        for clang in compilers_of(self.processor) {
            for level in ["-O0", "-O2"] {
                settings.push(Self {
                    clang,
                    level,
                    options: Vec::new(),
                    ..self.clone()
                });
            }
        }
        settings
    }

    /// Compiles a file, or says why the compiler could not.
    pub fn compile(&self, source: &Path) -> Result<Vec<u8>, String> {
        let object = source.with_extension("hsaco");
        let output = run(self.command().arg(source).arg("-o").arg(&object));
        if output.status.success() {
            return Ok(fs::read(object).unwrap());
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        let causes = complaint
            .lines()
            .filter(|line| line.contains("error: ") || line.contains("Running pass"));
        Err(causes.collect::<Vec<_>>().join("\n  "))
    }

    /// The command that compiles, without its files.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.clang);
        command
            .args(["-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output"])
            .args([
                "-nogpuinc",
                "-nogpulib",
                "-fno-crash-diagnostics",
                self.level,
            ])
            .args(LANGUAGE)
            .args(&self.options)
            // Otherwise a call through a pointer may overflow the stack that HIP gives by default.
            .arg("-mllvm=-amdgpu-assume-external-call-stack-size=512")
            .arg(format!("--offload-arch={}", self.processor))
            .arg(format!("-DWAVE_SIZE={}", self.wave.size))
            .arg(format!("-DPERMUTE_SPAN={}", self.wave.permute_span));
        if self.wave.size == 64 {
            command.arg("-mwavefrontsize64");
        }
        if self.processor.ends_with("generic") {
            command.arg("-mcode-object-version=6");
        }
        command
    }
}

fn compilers_of(processor: &str) -> Vec<&'static str> {
    if processor == "gfx950" || processor.ends_with("generic") {
        vec!["clang-22"]
    } else {
        vec!["clang-19", "clang-22"]
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            clang,
            level,
            processor,
            wave,
            ..
        } = self;
        write!(
            f,
            "{processor} with waves of {}, {clang} {level}",
            wave.size
        )
    }
}
