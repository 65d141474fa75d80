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
    let limit = limit.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let (sender, tokens) = mpsc::channel();
    let helper = JOBSERVER.clone().and_then(|client| {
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
            let turn = Turn { token, next: sender.clone() };
            threads.push(scope.spawn(move || {
                let _turn = turn;
                work(item).inspect_err(|_| failed.store(true, Ordering::Relaxed))
            }));
        }
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|result| result.unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
    })
}
