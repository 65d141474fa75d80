//! Runs compilers side by side, within Cargo's job limit.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, mpsc};
use std::{env, panic, thread};

use jobserver::{Acquired, Client, HelperThread};

/// Cargo's pool of job tokens, in a build script.
#[allow(unsafe_code)]
static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(|| {
    env::var_os("CARGO_MAKEFLAGS")?;
    // SAFETY: Cargo sets this variable for the processes to which it hands the pipe that it names,
    // and nothing in them closes it. The client checks that it is a pipe, and works on duplicates.
    unsafe { Client::from_env_ext(true) }.client.ok()
});

/// The right to run one compiler, which passes to the next item when it is dropped.
struct Permit {
    /// Cargo's token, or `None` for a job that this process may run without one.
    token: Option<Acquired>,
    next: mpsc::Sender<Option<Acquired>>,
}

impl Drop for Permit {
    fn drop(&mut self) {
        // With nobody left to receive it, the token goes back to Cargo.
        let _ = self.next.send(self.token.take());
    }
}

/// Maps the items in order, and starts none after a failure. The error is the first in order.
pub(super) fn try_map<T: Sync, R: Send, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    try_map_within(job_limit(), JOBSERVER.clone(), items, work)
}

/// How many compilers may run at once: Cargo's `--jobs`, or else the number of processors.
fn job_limit() -> usize {
    let from_cargo = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
    let limit = from_cargo.or_else(|| thread::available_parallelism().ok());
    limit.map_or(1, NonZero::get)
}

/// Starts a thread that sends on each token that it gets from Cargo.
fn forward_tokens(client: Client, sender: mpsc::Sender<Option<Acquired>>) -> Option<HelperThread> {
    let helper = client.into_helper_thread(move |token| {
        if let Ok(token) = token {
            let _ = sender.send(Some(token));
        }
    });
    helper.ok()
}

fn try_map_within<T: Sync, R: Send, E: Send>(
    limit: usize,
    jobserver: Option<Client>,
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let (sender, tokens) = mpsc::channel();
    let helper = jobserver.and_then(|client| forward_tokens(client, sender.clone()));
    for job in 0..limit.min(items.len()) {
        match &helper {
            Some(helper) if job > 0 => helper.request_token(),
            _ => _ = sender.send(None),
        }
    }
    let work = &work;
    let failed = &AtomicBool::new(false);
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for (item, token) in items.iter().zip(tokens) {
            if failed.load(Ordering::Relaxed) {
                break;
            }
            let permit = Permit {
                token,
                next: sender.clone(),
            };
            threads.push(scope.spawn(move || {
                let _permit = permit;
                work(item).inspect_err(|_| failed.store(true, Ordering::Relaxed))
            }));
        }
        let mut results = Vec::new();
        for thread in threads {
            match thread.join() {
                Ok(result) => results.push(result?),
                Err(panic) => panic::resume_unwind(panic),
            }
        }
        Ok(results)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::{Barrier, Mutex};

    use super::*;

    /// Hangs if fewer than `expected` run at once, and fails if more do.
    fn assert_runs_at_once(expected: usize, limit: usize, jobserver: Option<Client>) {
        let running = AtomicUsize::new(0);
        let together = Barrier::new(expected);
        let items = (0..4 * expected).collect::<Vec<_>>();
        let results = try_map_within(limit, jobserver, &items, |&item| {
            let others = running.fetch_add(1, Ordering::SeqCst);
            together.wait();
            running.fetch_sub(1, Ordering::SeqCst);
            if others < expected {
                Ok(item)
            } else {
                Err(others)
            }
        });
        assert_eq!(results, Ok(items));
    }

    #[test]
    fn outside_cargo_the_limit_decides() {
        assert_runs_at_once(3, 3, None);
    }

    #[test]
    fn under_cargo_its_free_tokens_and_our_own_decide_and_go_back() {
        for free in [0, 2] {
            let jobserver = Client::new(free).unwrap();
            assert_runs_at_once(free + 1, 8, Some(jobserver.clone()));
            assert_eq!(jobserver.available().unwrap(), free);
        }
    }

    #[test]
    fn nothing_starts_after_a_failure() {
        let started = Mutex::new(Vec::new());
        let result = try_map_within(1, None, &[1, 2, 3], |&item| {
            started.lock().unwrap().push(item);
            if item == 2 { Err(item) } else { Ok(()) }
        });
        assert_eq!(
            (result, started.into_inner().unwrap()),
            (Err(2), vec![1, 2])
        );
    }
}
