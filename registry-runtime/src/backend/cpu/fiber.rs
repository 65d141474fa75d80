//! Stacks on which a kernel's threads can wait for each other.

use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::{mem, ptr};

use corosensei::stack::{DefaultStack, Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::Fault;
use super::abi::{Block, Kernel, Wait};

/// More than a GPU gives a thread, but for the very largest. Only touched pages take memory.
const STACK_SIZE: usize = 512 * 1024;

thread_local! {
    /// Kept between launches, because mapping a stack costs more than most threads' work.
    static SPARE_STACKS: Cell<Vec<FiberStack>> = const { Cell::new(Vec::new()) };
}

/// Starts the fibers of one launch.
pub(super) struct Fibers<'a> {
    kernel: &'static Kernel,
    block: &'a Block,
    args: &'a [u8],
    spare: Vec<FiberStack>,
    allocated: usize,
}

impl<'a> Fibers<'a> {
    /// # Safety
    /// It must be sound to run `kernel` with `args`, in the geometry of `block`.
    pub(super) unsafe fn new(kernel: &'static Kernel, block: &'a Block, args: &'a [u8]) -> Self {
        let spare = SPARE_STACKS.try_with(Cell::take).unwrap_or_default();
        Self {
            kernel,
            block,
            args,
            allocated: spare.len(),
            spare,
        }
    }

    /// A fiber that will run the block's remaining threads.
    pub(super) fn start(&mut self) -> Result<Fiber<'a>, Fault> {
        let stack = match self.spare.pop() {
            Some(stack) => stack,
            None => {
                self.allocated += 1;
                FiberStack::new(self.allocated)?
            }
        };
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
        self.spare
            .extend(fiber.coroutine.take().map(Coroutine::into_stack));
    }
}

impl Drop for Fibers<'_> {
    fn drop(&mut self) {
        // A thread that is exiting keeps nothing.
        let _ = SPARE_STACKS.try_with(|spare| spare.set(mem::take(&mut self.spare)));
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

/// A stack that starts a little below its top. If all started at the same place in a page, the
/// busy ends of a block's hundreds of stacks would compete for the same few cache lines.
struct FiberStack {
    memory: DefaultStack,
    base: StackPointer,
}

impl FiberStack {
    fn new(number: usize) -> Result<Self, Fault> {
        let memory = DefaultStack::new(STACK_SIZE).map_err(Fault::NoStack)?;
        let stagger = if cfg!(unix) { number * 320 % 16384 } else { 0 };
        let base = StackPointer::new(memory.base().get() - stagger).unwrap_or(memory.base());
        Ok(Self { memory, base })
    }
}

// SAFETY: this is a `DefaultStack`, guard page and all, less an aligned sliver of its top.
unsafe impl Stack for FiberStack {
    fn base(&self) -> StackPointer {
        self.base
    }

    fn limit(&self) -> StackPointer {
        self.memory.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.memory.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.memory
            .update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}
