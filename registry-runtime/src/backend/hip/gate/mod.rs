//! The gate through which every call of HIP goes, so that none meets HIP's destructors.
//!
//! HIP frees a thread's state when the thread ends, and all its state when the process does. Safe
//! code can still call it then: from the destructor of a thread-local, or from any other thread.
//!
//! Each thread has a [`Seat`], which shows whether it is inside HIP. The thread that ends the
//! process closes the gate, and waits until no other is inside. A launch may take no lock, so
//! passing costs two plain stores and a load, and closing pays for the order between them.

mod exit;
mod libc;

use std::cell::{Cell, OnceCell};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence, fence};
use std::time::{Duration, Instant};
use std::{process, thread};

use crate::base::{AppendList, Error, ErrorKind, Result, bail};
pub(super) use exit::{close_before_newest_destructors, note_in_use, note_loaded};

/// How long threads stand at the closed gate. They get no error at first, as a panic would spoil a
/// normal exit. If the process lasts longer, one of its exit handlers is waiting for them.
const HOLD: Duration = Duration::from_secs(5);

static SEATS: AppendList<Seat> = AppendList::new();
static IS_CLOSED: AtomicBool = AtomicBool::new(false);
static CLOSED_AT: OnceLock<Instant> = OnceLock::new();
/// The process that has called HIP. The child of a `fork` has the seats, but not their threads.
static PROCESS: OnceLock<u32> = OnceLock::new();

thread_local! {
    static CALLER: Cell<Caller> = const { Cell::new(Caller::New) };
    static LEASE: OnceCell<Lease> = const { OnceCell::new() };
}

/// What a thread is to HIP.
#[derive(Clone, Copy)]
enum Caller {
    /// It has made no call.
    New,
    Seated(&'static Seat),
    /// Its thread-locals are being destroyed, and HIP's may be gone.
    Ending,
    /// It ends the process, and passes the closed gate. No safe code of the user's runs on it now.
    Exiting,
}

/// Each seat has its own cache line, as its thread writes it in every launch.
#[repr(align(128))]
struct Seat {
    is_taken: AtomicBool,
    is_inside: AtomicBool,
}

/// The usual case of [`pass`], for a launch, which cannot afford a closure.
#[inline(always)]
pub(super) fn enter_at_once() -> Option<Inside> {
    match CALLER.get() {
        Caller::Seated(seat) => seat.enter(),
        Caller::New | Caller::Ending | Caller::Exiting => None,
    }
}

/// Does `work`, which calls HIP. It must not depend on its thread, as it may be given another.
pub(super) fn pass<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    if let Some(_inside) = enter_at_once() {
        return work();
    }
    let mut work = Some(work);
    let mut result = None;
    admit(&mut || result = work.take().map(|work| work()))?;
    result.expect("`admit` has done the work")
}

/// The part of [`pass`] for all but a seated thread at the open gate.
fn admit(work: &mut dyn FnMut()) -> Result<()> {
    match CALLER.get() {
        Caller::New => {
            let lease = Lease::new();
            let Some(_inside) = lease.0.enter() else {
                return Err(stand_at_closed_gate());
            };
            work();
            // The newest thread-local is destroyed first, so this one goes before those that HIP has
            // just made.
            LEASE.with(|kept| _ = kept.set(lease));
        }
        Caller::Seated(seat) if seat.is_inside.load(Relaxed) => work(),
        Caller::Seated(_) => return Err(stand_at_closed_gate()),
        Caller::Ending => admit_on_new_thread(work)?,
        Caller::Exiting => work(),
    }
    Ok(())
}

fn admit_on_new_thread(work: &mut dyn FnMut()) -> Result<()> {
    struct Lent<'a>(&'a mut dyn FnMut());
    // SAFETY: the work only calls HIP, whose handles are not tied to a thread. Its own thread does
    // nothing until it is done.
    unsafe impl Send for Lent<'_> {}

    let mut lent = Lent(work);
    let lent = &mut lent;
    thread::scope(
        |scope| match thread::Builder::new().spawn_scoped(scope, move || admit(lent.0)) {
            Ok(helper) => helper.join().expect("a call of HIP does not panic"),
            Err(error) => bail!(Device, "cannot start a thread to call HIP: {error}"),
        },
    )
}

fn stand_at_closed_gate() -> Error {
    let closed_at = CLOSED_AT.get_or_init(Instant::now);
    thread::sleep(HOLD.saturating_sub(closed_at.elapsed()));
    Error::new(ErrorKind::Device, "the process is ending, and HIP with it")
}

/// Closes the gate, and returns what this thread was to HIP. `None` means that nothing is left to
/// do: the gate was closed already, or this process has not called HIP.
fn close() -> Option<Caller> {
    let was_closed = IS_CLOSED.swap(true, SeqCst);
    let caller = CALLER.replace(Caller::Exiting);
    fence(SeqCst);
    (!was_closed && PROCESS.get() == Some(&process::id())).then_some(caller)
}

impl Seat {
    /// `None` if the gate is closed, or the thread is inside already.
    #[inline(always)]
    fn enter(&'static self) -> Option<Inside> {
        if self.is_inside.load(Relaxed) {
            return None;
        }
        self.is_inside.store(true, Relaxed);
        let inside = Inside(self);
        // `exit::fence_all_threads` makes this a full fence: either the closing thread sees the
        // store above, or this one sees the gate closed.
        compiler_fence(SeqCst);
        (!IS_CLOSED.load(Relaxed)).then_some(inside)
    }
}

/// A thread is inside HIP until this is dropped.
pub(super) struct Inside(&'static Seat);

impl Drop for Inside {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.is_inside.store(false, Release);
    }
}

/// A thread's hold on its seat, which goes to a later thread when this is dropped.
struct Lease(&'static Seat);

impl Lease {
    fn new() -> Self {
        PROCESS.get_or_init(process::id);
        let take = |seat: &Seat| !seat.is_taken.swap(true, Acquire);
        let new = Seat {
            is_taken: AtomicBool::new(true),
            is_inside: AtomicBool::new(false),
        };
        let seat = SEATS.find_or_push(take, new);
        // If `close` has not seen that this process calls HIP, this thread sees the gate closed.
        fence(SeqCst);
        CALLER.set(Caller::Seated(seat));
        Self(seat)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Caller::Seated(_) = CALLER.get() {
            CALLER.set(Caller::Ending);
        }
        self.0.is_taken.store(false, Release);
    }
}
