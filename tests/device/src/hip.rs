//! Raw HIP, for use inside [`TestDevice::run`](crate::TestDevice::run): what an engine with its own
//! streams, memory and graphs would call. Each function returns its `hipError_t`; see [`check`].

use std::env;
use std::ffi::{c_char, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Barrier, LazyLock};

use libloading::Library;

/// A stream, event, module, function, graph or address.
pub type Handle = *mut c_void;

/// The `hipMemcpyKind` that tells the direction from the addresses.
pub const COPY_DEFAULT: i32 = 4;

static IS_USED: AtomicBool = AtomicBool::new(false);

/// Panics unless a call succeeded.
#[track_caller]
pub fn check(status: i32) {
    assert!(status == 0, "HIP returned error {status}");
}

/// A function that is not listed here.
///
/// # Safety
/// `F` is the function's type, as an `extern "C" fn`.
pub unsafe fn function<F: Copy>(name: &str) -> F {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let path = env::var_os(crate::HIP_VARIABLE).expect("called on the test device");
        // SAFETY: HIP's initialisers are sound to run, and it is never unloaded.
        unsafe { Library::new(path) }.expect("HIP loads")
    });
    IS_USED.store(true, SeqCst);
    // SAFETY: the caller vouches for the type.
    let symbol = unsafe { LIBRARY.get(name.as_bytes()) };
    *symbol.unwrap_or_else(|error| panic!("{error}"))
}

/// HIP's destructors crash if one of its handlers is still due. The runtime sees to that for its own
/// streams, and this does for a test that has called HIP itself.
pub(crate) fn come_to_rest() {
    static HAS_RUN: Barrier = Barrier::new(2);
    extern "C" fn note_run(_: usize) {
        HAS_RUN.wait();
    }
    type RunAfterHandlers = unsafe extern "C" fn(extern "C" fn(usize), usize) -> i32;

    let mut gpus = 0;
    // SAFETY: the types are those of HIP's and HSA's headers.
    unsafe {
        if !IS_USED.load(SeqCst) || hipGetDeviceCount(&mut gpus) != 0 {
            return;
        }
        for gpu in 0..gpus {
            check(hipSetDevice(gpu));
            check(hipDeviceSynchronize());
        }
        let run_after_handlers: RunAfterHandlers = function("hsa_amd_async_function");
        check(run_after_handlers(note_run, 0));
    }
    HAS_RUN.wait();
}

macro_rules! functions {
    ($($name:ident($($arg:ident: $type:ty),*);)*) => {$(
        #[doc = concat!("`", stringify!($name), "`.")]
        ///
        /// # Safety
        /// As `hip_runtime_api.h` says.
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub unsafe fn $name($($arg: $type),*) -> i32 {
            type Function = unsafe extern "C" fn($($type),*) -> i32;
            static FUNCTION: LazyLock<Function> = LazyLock::new(|| {
                // SAFETY: this is its type in `hip_runtime_api.h`.
                unsafe { function(stringify!($name)) }
            });
            // SAFETY: the caller keeps HIP's contract.
            unsafe { FUNCTION($($arg),*) }
        }
    )*};
}

functions! {
    hipGetDeviceCount(count: *mut i32);
    hipGetDevice(device: *mut i32);
    hipSetDevice(device: i32);
    hipGetDeviceProperties(properties: *mut c_void, device: i32);
    hipDeviceSynchronize();

    hipMalloc(address: *mut Handle, len: usize);
    hipFree(address: Handle);
    hipMemGetInfo(free: *mut usize, total: *mut usize);
    hipMemcpy(to: Handle, from: *const c_void, len: usize, kind: i32);
    hipMemcpyAsync(to: Handle, from: *const c_void, len: usize, kind: i32, stream: Handle);
    hipMemcpy2D(
        to: Handle, to_pitch: usize, from: *const c_void, from_pitch: usize,
        width: usize, height: usize, kind: i32
    );
    hipMemset(to: Handle, byte: i32, len: usize);
    hipMemsetD32(to: Handle, word: i32, count: usize);
    hipMemset2D(to: Handle, pitch: usize, byte: i32, width: usize, height: usize);
    hipHostMalloc(address: *mut Handle, len: usize, flags: u32);
    hipHostFree(address: Handle);
    hipHostRegister(host: Handle, len: usize, flags: u32);
    hipHostUnregister(host: Handle);
    hipHostGetDevicePointer(address: *mut Handle, host: Handle, flags: u32);

    hipStreamCreate(stream: *mut Handle);
    hipStreamDestroy(stream: Handle);
    hipStreamSynchronize(stream: Handle);
    hipStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    hipStreamAddCallback(
        stream: Handle, callback: extern "C" fn(Handle, i32, Handle), data: Handle, flags: u32
    );
    hipEventCreate(event: *mut Handle);
    hipEventQuery(event: Handle);
    hipEventRecord(event: Handle, stream: Handle);
    hipEventSynchronize(event: Handle);
    hipEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);

    hipModuleLoadData(module: *mut Handle, code: *const c_void);
    hipModuleUnload(module: Handle);
    hipModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    hipModuleGetGlobal(address: *mut Handle, len: *mut usize, module: Handle, name: *const c_char);
    hipModuleLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, dynamic_lds: u32, stream: Handle, params: *mut Handle, extra: *mut Handle
    );
    hipModuleLaunchCooperativeKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, dynamic_lds: u32, stream: Handle, params: *mut Handle
    );

    hipStreamBeginCapture(stream: Handle, mode: i32);
    hipStreamEndCapture(stream: Handle, graph: *mut Handle);
    hipGraphInstantiate(
        executable: *mut Handle, graph: Handle, bad_node: *mut Handle, log: *mut c_char, len: usize
    );
    hipGraphLaunch(executable: Handle, stream: Handle);
}
