//! A progress bar for long work.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// Work that ends sooner than this shows no bar.
const DELAY: Duration = Duration::from_millis(300);

/// A bar on standard error, if that is a terminal. Threads may share it; dropping it clears it.
pub struct Progress {
    label: &'static str,
    total: u64,
    done: AtomicU64,
    /// When the bar is to appear, if ever.
    due: Option<Instant>,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    /// Work of `total` units, such as bytes or files.
    pub fn new(label: &'static str, total: u64) -> Self {
        let due = io::stderr().is_terminal().then(|| Instant::now() + DELAY);
        Self {
            label,
            total,
            done: AtomicU64::new(0),
            due,
            bar: OnceLock::new(),
        }
    }

    /// Notes that `units` more are done.
    pub fn advance(&self, units: u64) {
        let done = self.done.fetch_add(units, Ordering::Relaxed) + units;
        if self.due.is_some_and(|due| Instant::now() >= due) {
            self.bar.get_or_init(|| self.new_bar()).set_position(done);
        }
    }

    /// Takes the bar off the screen while `print` writes.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match self.bar.get() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    fn new_bar(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{msg} [{bar:30}] {percent}%")
            .expect("the template is valid")
            .progress_chars("=> ");
        ProgressBar::new(self.total)
            .with_style(style)
            .with_message(self.label)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}
