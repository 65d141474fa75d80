//! Holds the interpreter against the host, on seeded random kernels that are compiled for both.
//!
//! A seed stands for some kernels, their inputs, and some settings to compile them with.

mod generate;
mod grammar;
mod host;
mod setting;
mod types;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use fastrand::Rng;
use test_support::repository;

use crate::Program;
use generate::{BLOCKS, CELL, Kernel, OUTPUT_SIZE, RECORD, THREADS, source_of};
use host::HostProgram;
use setting::Setting;

/// The seeds that CI runs. Together they use each target twice.
pub const QUICK_SEEDS: Range<u64> = 0..14;

const KERNELS_PER_SEED: usize = 24;
const SETTINGS_PER_SEED: u64 = 3;

/// What came of some seeds. A run is one kernel with one setting.
#[derive(Default)]
pub struct Outcome {
    /// The number of runs that gave the host's bits.
    pub equal: usize,
    /// A report for each run that gave other bits, or a fault.
    pub failures: Vec<String>,
    /// A report for each kernel that a compiler could not compile.
    pub not_compiled: Vec<String>,
    /// The mnemonics that the equal runs reached.
    pub reached: BTreeSet<&'static str>,
}

/// Runs these seeds, on all cores. It needs clang 19 and clang 22.
pub fn run(seeds: Range<u64>) -> Outcome {
    let seeds = Mutex::new(seeds);
    let outcome = Mutex::new(Outcome::default());
    let next_seed = || seeds.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    run_seed(seed, &outcome);
                }
            });
        }
    });
    outcome.into_inner().unwrap()
}

fn run_seed(seed: u64, outcome: &Mutex<Outcome>) {
    let mut rng = Rng::with_seed(seed);
    let inputs = types::random_inputs(&mut rng);
    let kernels: Vec<Kernel> = (0..KERNELS_PER_SEED)
        .map(|index| Kernel::random(format!("k{index}"), &mut rng))
        .collect();
    let folder = tempfile::tempdir().unwrap();
    let host = HostProgram::build(folder.path(), &kernels, &inputs);
    let mut answers = HashMap::new();
    for turn in seed * SETTINGS_PER_SEED..(seed + 1) * SETTINGS_PER_SEED {
        let setting = Setting::random(turn, &mut rng);
        let expected = answers
            .entry(setting.wave)
            .or_insert_with(|| host.run(setting.wave));
        let trial = Trial {
            seed,
            folder: folder.path(),
            inputs: &inputs,
            setting,
            outcome,
        };
        trial.check(&kernels, expected);
    }
}

/// The kernels of one seed with one setting.
struct Trial<'a> {
    seed: u64,
    folder: &'a Path,
    inputs: &'a [u8],
    setting: Setting,
    outcome: &'a Mutex<Outcome>,
}

impl Trial<'_> {
    fn check(&self, kernels: &[Kernel], expected: &[u8]) {
        assert_eq!(expected.len(), kernels.len() * OUTPUT_SIZE);
        match (self.load(&self.setting, kernels), kernels) {
            (Ok(program), _) => self.check_program(&program, kernels, expected),
            (Err(complaint), [kernel]) => {
                let report = self.report(kernel, &complaint);
                self.outcome.lock().unwrap().not_compiled.push(report);
            }
            // One kernel that crashes the compiler should not cost the others their run.
            (Err(_), _) => {
                let half = kernels.len() / 2;
                self.check(&kernels[..half], &expected[..half * OUTPUT_SIZE]);
                self.check(&kernels[half..], &expected[half * OUTPUT_SIZE..]);
            }
        }
    }

    fn check_program(&self, program: &Program, kernels: &[Kernel], expected: &[u8]) {
        let mut failures = Vec::new();
        for (kernel, expected) in kernels.iter().zip(expected.chunks(OUTPUT_SIZE)) {
            if let Err(difference) = self.compare(program, kernel, expected) {
                let opinions = self.second_opinions(kernel, expected);
                failures.push(self.report(kernel, &format!("{difference}{opinions}")));
            }
        }
        let mut outcome = self.outcome.lock().unwrap();
        // A module does not tell which kernel reached an instruction.
        if failures.is_empty() {
            outcome.reached.extend(program.module.reached());
        }
        outcome.equal += kernels.len() - failures.len();
        outcome.failures.extend(failures);
    }

    fn load(&self, setting: &Setting, kernels: &[Kernel]) -> Result<Program, String> {
        let source = self.folder.join("kernels.hip");
        fs::write(&source, source_of(kernels)).unwrap();
        Ok(Program::load(&setting.compile(&source)?))
    }

    /// Runs a kernel, and describes its fault or the first statement that differs from the host.
    fn compare(&self, program: &Program, kernel: &Kernel, expected: &[u8]) -> Result<(), String> {
        let inputs = program.upload(self.inputs);
        let outputs = program.upload(&vec![0xa5u8; OUTPUT_SIZE]);
        let cells = program.upload(&vec![0u8; BLOCKS * THREADS * CELL]);
        let args: [&dyn crate::Arg; 3] = [&inputs.address, &outputs.address, &cells.address];
        program
            .run(&kernel.name, BLOCKS as u32, THREADS as u32, &args)
            .map_err(|fault| fault.to_string())?;
        let found: Vec<u8> = program.download(outputs);
        let records = found.chunks(RECORD).zip(expected.chunks(RECORD));
        for (index, (found, expected)) in records.enumerate() {
            let statement = &kernel.statements[index / (BLOCKS * THREADS)];
            if !statement.ty.read(found).eq(statement.ty.read(expected)) {
                return Err(format!(
                    "thread {} gets {}, and on the host {}, from\n  {}",
                    index % (BLOCKS * THREADS),
                    statement.ty.show(found),
                    statement.ty.show(expected),
                    statement.code,
                ));
            }
        }
        Ok(())
    }

    /// How the kernel fares when it is compiled in other ways, which hints at whose fault it is.
    fn second_opinions(&self, kernel: &Kernel, expected: &[u8]) -> String {
        let mut opinions = String::new();
        for setting in self.setting.second_opinions() {
            let verdict = match self.load(&setting, std::slice::from_ref(kernel)) {
                Ok(program) if self.compare(&program, kernel, expected).is_ok() => "equal",
                Ok(_) => "not equal",
                Err(_) => "not compiled",
            };
            write!(opinions, "\n  {setting}: {verdict}").unwrap();
        }
        opinions
    }

    /// Keeps the kernel's source, and says at once what went wrong, since a long run may be cut off.
    fn report(&self, kernel: &Kernel, problem: &str) -> String {
        let source = self.keep(kernel);
        let command = format!("{:?}", self.setting.command().arg(source)).replace('"', "");
        let (seed, name, setting) = (self.seed, &kernel.name, &self.setting);
        let report = format!("seed {seed}, kernel {name}, {setting}: {problem}\n  {command}");
        eprintln!("{report}\n");
        report
    }

    fn keep(&self, kernel: &Kernel) -> PathBuf {
        let folder = repository().join("target/scratch/random");
        fs::create_dir_all(&folder).unwrap();
        let path = folder.join(format!("{}-{}.hip", self.seed, kernel.name));
        fs::write(&path, source_of(std::slice::from_ref(kernel))).unwrap();
        path
    }
}
