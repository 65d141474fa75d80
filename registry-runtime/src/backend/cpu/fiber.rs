//! Stacks on which a kernel's threads can wait for each other.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::Fault;
use super::abi::{Block, Kernel, Wait};
use super::stacks::{FiberStack, Stacks};

/// Starts the fibers of one launch.
pub(super) struct Fibers<'a> {
    kernel: &'static Kernel,
    block: &'a Block,
    args: &'a [u8],
    stacks: Stacks,
}

impl<'a> Fibers<'a> {
    /// # Safety
    /// It must be sound to run `kernel` with `args`, in the geometry of `block`.
    pub(super) unsafe fn new(kernel: &'static Kernel, block: &'a Block, args: &'a [u8]) -> Self {
        Self {
            kernel,
            block,
            args,
            stacks: Stacks::new(block.threads as usize),
        }
    }

    /// A fiber that will run the block's remaining threads.
    pub(super) fn start(&mut self) -> Result<Fiber<'a>, Fault> {
        let stack = self.stacks.take()?;
        let (run, block, args) = (
            self.kernel.run,
            ptr::from_ref(self.block),
            self.args.as_ptr(),
        );
        let body = move |yielder: &Yielder<(), Wait>, ()| {
            // SAFETY: `new` was promised this, and the fiber borrows what the pointers lead to.
            unsafe { run(block, ptr::from_ref(yielder).cast(), args) }
        };
        Ok(Fiber {
            coroutine: Some(Coroutine::with_stack(stack, body)),
            launch: PhantomData,
        })
    }

    /// Takes back the stack of a fiber that has ended.
    pub(super) fn recycle(&mut self, fiber: &mut Fiber<'a>) {
        if let Some(coroutine) = fiber.coroutine.take() {
            self.stacks.put_back(coroutine.into_stack());
        }
    }
}

/// Runs threads until one has to wait.
pub(super) struct Fiber<'a> {
    coroutine: Option<Coroutine<(), Wait, (), FiberStack>>,
    launch: PhantomData<&'a Block>,
}

impl Fiber<'_> {
    /// `None` once there is no thread left to run.
    #[inline(always)]
    pub(super) fn resume(&mut self) -> Option<Wait> {
        let Some(coroutine) = &mut self.coroutine else {
            return None;
        };
        match coroutine.resume(()) {
            CoroutineResult::Yield(wait) => Some(wait),
            CoroutineResult::Return(()) => None,
        }
    }
}

impl Drop for Fiber<'_> {
    fn drop(&mut self) {
        if let Some(coroutine) = &mut self.coroutine {
            // SAFETY: the stack holds only a kernel's frames and ours, none of which owns anything.
            // Unwinding it instead would cross C++ that was compiled without exceptions.
            unsafe { coroutine.force_reset() };
        }
    }
}

/// What a host build calls to wait.
///
/// # Safety
/// `fiber` must be what the running fiber passed to the kernel.
pub(super) unsafe extern "C" fn suspend(fiber: *const c_void, wait: &Wait) {
    // SAFETY: that is its yielder, which lives as long as it runs.
    unsafe { &*fiber.cast::<Yielder<(), Wait>>() }.suspend(*wait);
}
