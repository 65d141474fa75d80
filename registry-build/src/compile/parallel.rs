//! Runs compilers side by side, within Cargo's job limit.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, mpsc};
use std::{env, panic, thread};

use jobserver::{Acquired, Client};

/// Cargo's pool of job tokens, in a build script.
#[allow(unsafe_code)]
static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(|| {
    env::var_os("CARGO_MAKEFLAGS")?;
    // SAFETY: Cargo sets this variable for the processes to which it hands the pipe that it names,
    // and nothing in them closes it. The client checks that it is a pipe, and works on duplicates.
    unsafe { Client::from_env_ext(true) }.client.ok()
});

/// The right to run one compiler, which passes to the next on drop.
struct Turn {
    /// `None` stands for a job that is ours without asking.
    token: Option<Acquired>,
    next: mpsc::Sender<Option<Acquired>>,
}

impl Drop for Turn {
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
    let limit = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
    let limit = limit
        .or_else(|| thread::available_parallelism().ok())
        .map_or(1, NonZero::get);
    try_map_within(limit, JOBSERVER.clone(), items, work)
}

fn try_map_within<T: Sync, R: Send, E: Send>(
    limit: usize,
    jobserver: Option<Client>,
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let (sender, tokens) = mpsc::channel();
    let helper = jobserver.and_then(|client| {
        let sender = sender.clone();
        let forward = move |token: Result<_, _>| _ = token.map(|token| sender.send(Some(token)));
        client.into_helper_thread(forward).ok()
    });
    for job in 0..limit.min(items.len()) {
        match &helper {
            Some(helper) if job > 0 => helper.request_token(),
            _ => _ = sender.send(None),
        }
    }

    let (work, failed) = (&work, &AtomicBool::new(false));
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for (item, token) in items.iter().zip(tokens) {
            if failed.load(Ordering::Relaxed) {
                break;
            }
            let turn = Turn {
                token,
                next: sender.clone(),
            };
            threads.push(scope.spawn(move || {
                let _turn = turn;
                work(item).inspect_err(|_| failed.store(true, Ordering::Relaxed))
            }));
        }
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .map(|result| result.unwrap_or_else(|panic| panic::resume_unwind(panic)))
            .collect()
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::{Barrier, Mutex};

    use super::*;

    /// Hangs if fewer than `expected` run at once, and fails if more do.
    fn assert_runs_at_once(expected: usize, limit: usize, jobserver: Option<Client>) {
        let (running, together) = (AtomicUsize::new(0), Barrier::new(expected));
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
