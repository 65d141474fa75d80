//! Without optimisation the interpreter is many times slower, and that is what Cargo gives a test.

use std::sync::Mutex;
use std::time::{Duration, Instant};

/// How long all launches together run before the advice is given.
const PATIENCE: Duration = Duration::from_secs(3);

const ADVICE: &str = "note: the CPU device is slow because it is not optimised. Add this to the \
    Cargo.toml at the root of your workspace:

[profile.dev.package.registry-cpu]
opt-level = 3
debug-assertions = false
overflow-checks = false
";

/// Times the launches of an unoptimised interpreter, and says once how to mend that.
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub fn start() -> Self {
        Self(cfg!(unoptimised).then(Instant::now))
    }

    pub fn lap(&mut self) {
        static TOTAL: Mutex<Duration> = Mutex::new(Duration::ZERO);
        let Some(start) = &mut self.0 else { return };
        let lap = std::mem::replace(start, Instant::now()).elapsed();
        let Ok(mut total) = TOTAL.lock() else { return };
        if *total < PATIENCE && *total + lap >= PATIENCE {
            // Unlike `eprintln!`, this is not hidden by a test that passes.
            let _ = std::io::Write::write_all(&mut std::io::stderr(), ADVICE.as_bytes());
        }
        *total += lap;
    }
}
