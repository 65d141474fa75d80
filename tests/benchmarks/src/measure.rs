//! What a program costs, and how two sides are compared.

use std::fs::{self, File};
use std::ops::AddAssign;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

pub const STOPWATCH_FLAG: &str = "--stopwatch";

/// The cost of a program and of all that it started.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Seconds on the clock.
    pub wall: f64,
    /// User and system seconds.
    pub cpu: f64,
    /// The most resident bytes of any one process, mapped files included.
    pub peak: f64,
}

/// One after the other.
impl AddAssign for Cost {
    fn add_assign(&mut self, next: Self) {
        self.wall += next.wall;
        self.cpu += next.cpu;
        self.peak = self.peak.max(next.peak);
    }
}

/// Runs a command that must succeed. Returns its cost, and what it printed.
///
/// Linux charges a new process with its parent's peak memory, so a fresh copy of this program
/// starts it and holds the stopwatch.
pub fn command(command: &Command) -> (Cost, String) {
    let folder = tempfile::tempdir().unwrap();
    let printed = folder.path().join("stdout");
    let mut stopwatch = Command::new(std::env::current_exe().unwrap());
    stopwatch
        .arg(STOPWATCH_FLAG)
        .arg(&printed)
        .arg(command.get_program())
        .args(command.get_args());
    stopwatch.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => stopwatch.env(name, value),
            None => stopwatch.env_remove(name),
        };
    }
    let [wall, cpu, peak] = serde_json::from_str(&test_support::stdout_of(&mut stopwatch)).unwrap();
    (
        Cost { wall, cpu, peak },
        fs::read_to_string(printed).unwrap(),
    )
}

/// The other end of [`command`].
pub fn act_as_stopwatch(args: &[String]) -> ExitCode {
    let [printed, program, args @ ..] = args else {
        panic!("a file and a command")
    };
    let mut command = Command::new(program);
    command.args(args).stdout(File::create(printed).unwrap());
    let (wall, status) = seconds(|| command.status());
    let status = status.unwrap_or_else(|error| {
        panic!("cannot run {program}: {error}; .ci/install installs the tools")
    });
    // SAFETY: `rusage` is plain integers, and `getrusage` only fills it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    };
    let times = [usage.ru_utime, usage.ru_stime];
    let cpu: f64 = times
        .iter()
        .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
        .sum();
    println!("[{wall}, {cpu}, {}]", usage.ru_maxrss * 1024);
    assert!(
        status.success(),
        "{status}: {}",
        fs::read_to_string(printed).unwrap()
    );
    ExitCode::SUCCESS
}

/// Runs `work` in this process, on one thread as far as the cost goes.
pub fn function<T>(work: impl FnOnce() -> T) -> (Cost, T) {
    let (wall, result) = seconds(work);
    (
        Cost {
            wall,
            cpu: wall,
            peak: 0.0,
        },
        result,
    )
}

fn seconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64(), result)
}

/// Runs both sides by turns, so that a busy moment slows both, and panics if they find different
/// things. Returns each side's median times and highest peak.
pub fn by_turns<T: PartialEq>(
    rounds: usize,
    mut ours: impl FnMut() -> (Cost, T),
    mut peer: impl FnMut() -> (Cost, T),
) -> [Cost; 2] {
    let mut costs = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        let (ours, peer) = (ours(), peer());
        assert!(ours.1 == peer.1, "the two sides found different things");
        costs[0].push(ours.0);
        costs[1].push(peer.0);
    }
    costs.map(|costs| {
        let sorted = |part: fn(&Cost) -> f64| {
            let mut values: Vec<f64> = costs.iter().map(part).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        Cost {
            wall: sorted(|cost| cost.wall)[rounds / 2],
            cpu: sorted(|cost| cost.cpu)[rounds / 2],
            peak: sorted(|cost| cost.peak)[rounds - 1],
        }
    })
}
