//! The functions of HIP that we call. Their ABI is the same in HIP 5, 6 and 7.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt;
use std::mem::transmute;
use std::path::{Path, PathBuf};

use libloading::Library;

use crate::backend::Handle;
use crate::base::{Error, ErrorKind, Result, bail};

/// A `hipError_t`. New ones keep appearing, so it is no enum.
pub(super) type Status = c_int;

pub(super) const OUT_OF_MEMORY: Status = 2;
pub(super) const ILLEGAL_STATE: Status = 401;
pub(super) const NOT_FOUND: Status = 500;
pub(super) const NOT_READY: Status = 600;
pub(super) const COOPERATIVE_LAUNCH_TOO_LARGE: Status = 720;

/// Declares [`Api`]: the functions that a library must have, then those that it may lack.
macro_rules! api {
    (
        $(fn $name:ident($($arg:ty),*) -> $result:ty;)*
        optional { $(fn $optional:ident($($optional_arg:ty),*);)* }
    ) => {
        #[allow(non_snake_case)]
        #[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), allow(dead_code))]
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($arg),*) -> $result,)*
            $(pub $optional: Option<unsafe extern "C" fn($($optional_arg),*) -> Status>,)*
        }

        impl Api {
            /// # Safety
            ///
            /// The library must stay loaded, and what it exports under HIP's names must be HIP's.
            unsafe fn resolve(library: &Library) -> Result<Self> {
                // SAFETY: the types are those of `hip_runtime_api.h`.
                unsafe {
                    Ok(Self {
                        $($name: {
                            let name = stringify!($name);
                            let found = address(library, name).map_err(|it| not_exported(name, it))?;
                            transmute::<Address, unsafe extern "C" fn($($arg),*) -> $result>(found)
                        },)*
                        $($optional: transmute::<
                            Option<Address>,
                            Option<unsafe extern "C" fn($($optional_arg),*) -> Status>,
                        >(address(library, stringify!($optional)).ok()),)*
                    })
                }
            }
        }
    };
}

type Address = unsafe extern "C" fn();

/// One look-up serves every signature, as a generic one would be compiled for each.
fn address(library: &Library, name: &str) -> Result<Address, libloading::Error> {
    // SAFETY: every name that is asked for is that of a function, and this does not call it.
    unsafe { library.get(name).map(|symbol| *symbol) }
}

fn not_exported(function: &str, source: libloading::Error) -> Error {
    let message = format!("it does not export {function}");
    Error::new(ErrorKind::NoLibrary, message).with_source(source)
}

api! {
    fn hipRuntimeGetVersion(*mut c_int) -> Status;
    fn hipGetErrorName(Status) -> *const c_char;
    fn hipGetLastError() -> Status;
    fn hipInit(c_uint) -> Status;
    fn hipGetDeviceCount(*mut c_int) -> Status;
    fn hipGetDevice(*mut c_int) -> Status;
    fn hipSetDevice(c_int) -> Status;
    fn hipDeviceGetAttribute(*mut c_int, c_int, c_int) -> Status;
    fn hipDeviceGetPCIBusId(*mut c_char, c_int, c_int) -> Status;
    fn hipDeviceTotalMem(*mut usize, c_int) -> Status;

    fn hipMalloc(*mut *mut c_void, usize) -> Status;
    fn hipFree(*mut c_void) -> Status;
    fn hipHostMalloc(*mut *mut c_void, usize, c_uint) -> Status;
    fn hipHostFree(*mut c_void) -> Status;
    fn hipHostRegister(*mut c_void, usize, c_uint) -> Status;
    fn hipHostUnregister(*mut c_void) -> Status;
    fn hipHostGetDevicePointer(*mut *mut c_void, *mut c_void, c_uint) -> Status;
    fn hipMemcpyAsync(*mut c_void, *const c_void, usize, c_int, Handle) -> Status;
    fn hipMemcpyWithStream(*mut c_void, *const c_void, usize, c_int, Handle) -> Status;
    fn hipMemsetAsync(*mut c_void, c_int, usize, Handle) -> Status;

    fn hipStreamCreateWithFlags(*mut Handle, c_uint) -> Status;
    fn hipStreamDestroy(Handle) -> Status;
    fn hipStreamSynchronize(Handle) -> Status;
    fn hipStreamIsCapturing(Handle, *mut c_int) -> Status;
    fn hipStreamWaitEvent(Handle, Handle, c_uint) -> Status;
    fn hipEventCreate(*mut Handle) -> Status;
    fn hipEventDestroy(Handle) -> Status;
    fn hipEventRecord(Handle, Handle) -> Status;
    fn hipEventQuery(Handle) -> Status;
    fn hipEventSynchronize(Handle) -> Status;
    fn hipEventElapsedTime(*mut f32, Handle, Handle) -> Status;

    fn hipModuleLoadData(*mut Handle, *const c_void) -> Status;
    fn hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> Status;
    fn hipModuleGetGlobal(*mut *mut c_void, *mut usize, Handle, *const c_char) -> Status;
    fn hipModuleLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *mut *mut c_void, *mut *mut c_void
    ) -> Status;

    optional {
        fn hipDeviceSynchronize();
        // This one is of HSA, which HIP links on Linux.
        fn hsa_amd_async_function(extern "C" fn(*mut c_void), *mut c_void);
        fn hipMemGetInfo(*mut usize, *mut usize);
        fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, Handle, c_int, usize);
        fn hipGetDeviceProperties(*mut c_void, c_int);
        fn hipGetDevicePropertiesR0600(*mut c_void, c_int);
        fn hipModuleLaunchCooperativeKernel(
            Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
            *mut *mut c_void
        );
    }
}

/// Calls a function of HIP, and turns a failure into an error that names it.
macro_rules! call {
    ($hip:expr, $name:ident($($arg:expr),* $(,)?)) => {
        $hip.check(stringify!($name), ($hip.api.$name)($($arg),*))
    };
}
pub(super) use call;

/// A loaded HIP library.
pub(crate) struct Hip {
    pub(super) api: Api,
    pub version: Version,
    pub patch: c_int,
    /// The library's path or bare name, as it was opened.
    pub path: PathBuf,
}

/// The version of HIP, which is not always that of ROCm.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub c_int, pub c_int);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HIP {}.{}", self.0, self.1)
    }
}

impl Hip {
    /// # Safety
    ///
    /// What `library` exports under HIP's names must be HIP's.
    pub(super) unsafe fn new(library: Library, path: &Path) -> Result<Self> {
        // HIP does not survive being unloaded.
        let library = std::mem::ManuallyDrop::new(library);
        // SAFETY: the library stays loaded, and the caller vouches for it.
        let api = unsafe { Api::resolve(&library) }?;
        let mut number = 0;
        // SAFETY: it writes one int, and needs no GPU.
        match unsafe { (api.hipRuntimeGetVersion)(&mut number) } {
            0 => Ok(Self {
                api,
                version: Version(number / 10_000_000, number / 100_000 % 100),
                patch: number % 100_000,
                path: path.into(),
            }),
            status => bail!(NoLibrary, "hipRuntimeGetVersion failed with error {status}"),
        }
    }

    /// The address of some code of the library, by which the system can tell its file.
    pub fn code_address(&self) -> usize {
        self.api.hipInit as usize
    }

    #[inline]
    pub(super) fn check(&self, function: &str, status: Status) -> Result<()> {
        if status == 0 {
            Ok(())
        } else {
            Err(self.error(function, status))
        }
    }

    #[cold]
    fn error(&self, function: &str, status: Status) -> Error {
        // SAFETY: both take any value, and the name is null or a static string.
        let name = unsafe {
            // Otherwise another user of HIP on this thread would find our failure.
            (self.api.hipGetLastError)();
            let name = (self.api.hipGetErrorName)(status);
            if name.is_null() {
                c"an unknown error"
            } else {
                CStr::from_ptr(name)
            }
        };
        let kind = match status {
            OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            _ => ErrorKind::Device,
        };
        let message = format!(
            "{function} failed with {} ({status})",
            name.to_string_lossy()
        );
        Error::new(kind, message).with_hip_code(status)
    }
}
