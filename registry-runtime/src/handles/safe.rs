//! The checks that make a safe launch function safe.

use crate::backend::Extent;
use crate::handles::contract::Stated;
use crate::handles::launch_function::launch_within;
use crate::handles::memory::Promised;
use crate::{Args, DevicePtr, Error, ErrorKind, Kernel, Launch, Result, Slice, Stream};

/// One call of a safe launch function. A *count* is the value of one of its expressions, or `None`
/// if that overflowed or divided by zero.
#[doc(hidden)]
pub struct SafeCall<'a, K: 'static> {
    kernel: &'static Kernel<K>,
    stream: &'a Stream,
}

impl<'a, K> SafeCall<'a, K> {
    #[inline]
    pub fn new(kernel: &'static Kernel<K>, stream: &'a Stream) -> Self {
        Self { kernel, stream }
    }

    /// All of the argument `name`, if it belongs to the stream.
    #[inline]
    pub fn slice<T>(&self, name: &str, slice: &impl Slice<T>) -> Result<Promised<T>> {
        let region = slice.region();
        match self.stream.check_owns(region) {
            Ok(()) => Ok(Promised {
                start: DevicePtr::at(region.address),
                len: Some(region.len as u64),
            }),
            Err(error) => Err(about_argument(error, self.kernel.name(), name)),
        }
    }

    /// As [`Self::slice`], for an `Option`.
    #[inline]
    pub fn optional_slice<T>(
        &self,
        name: &str,
        slice: &Option<impl Slice<T>>,
    ) -> Result<Promised<T>> {
        match slice {
            Some(slice) => self.slice(name, slice),
            None => Ok(Promised {
                start: DevicePtr::null(),
                len: None,
            }),
        }
    }

    /// # Safety
    ///
    /// The kernel must be `unsafe-assume-safe`, and `launch` and `args` must keep its contract.
    /// Every pointer in `args` must come from [`first`], and the slices must still be borrowed.
    #[inline]
    pub unsafe fn launch<const N: usize>(
        &self,
        launch: Launch,
        args: Args<'_, K, N>,
    ) -> Result<()> {
        // SAFETY: the kernel's author promised that it stays within the slices. They belong to
        // this stream, so all other use of them, and their release, is ordered with this launch.
        unsafe { launch_within(self.kernel, self.stream, launch, args, Extent::Nothing) }
    }
}

/// The first `count` elements of `slice`, if it has them. An absent slice needs none.
#[inline(always)]
pub fn first<T>(slice: Promised<T>, count: Option<i128>) -> Option<Promised<T>> {
    let Some(len) = slice.len else {
        return Some(slice);
    };
    let needed = u64::try_from(count?).ok()?;
    (needed <= len).then_some(Promised {
        len: Some(needed),
        ..slice
    })
}

/// `count` as a dimension of a grid, or as bytes of LDS.
#[inline(always)]
pub fn for_geometry(count: Option<i128>) -> Option<u32> {
    count?.try_into().ok()
}

/// Why [`first`] failed for the argument `name`.
#[cold]
pub fn too_short<T>(
    kernel: &str,
    name: &str,
    slice: Promised<T>,
    count: Option<i128>,
    length: Stated<'_>,
) -> Error {
    let error = no_count(count, "its length", &length).unwrap_or_else(|| {
        let (len, needed) = (slice.len.unwrap_or(0), count.unwrap_or(0));
        let mut message = format!("it has {len} elements, but the kernel needs {needed}");
        if !length.is_one_word() {
            message += &format!(", which is {length}");
        }
        Error::new(ErrorKind::InvalidArgument, message)
    });
    about_argument(error, kernel, name)
}

/// Why [`for_geometry`] failed for the `launch`'s `key`.
#[cold]
pub fn bad_geometry(kernel: &str, key: &str, count: Option<i128>, stated: Stated<'_>) -> Error {
    let error = no_count(count, "it", &stated).unwrap_or_else(|| {
        let (count, limit) = (count.unwrap_or(0), u32::MAX);
        let message = format!("{stated} is {count}, which is over the limit of {limit}");
        Error::new(ErrorKind::InvalidLaunch, message)
    });
    error.context(format_args!("`{key}` of `{kernel}`"))
}

/// The error of a `count` that is no number, or is negative.
fn no_count(count: Option<i128>, subject: &str, stated: &Stated<'_>) -> Option<Error> {
    let problem = match count {
        None => "overflows or divides by zero".to_owned(),
        Some(negative @ ..0) => format!("is a negative number, {negative}"),
        Some(0..) => return None,
    };
    let message = format!("{subject} is {stated}, which {problem}");
    Some(Error::new(ErrorKind::InvalidArgument, message))
}

#[cold]
fn about_argument(error: Error, kernel: &str, name: &str) -> Error {
    error.context(format_args!("argument `{name}` of `{kernel}`"))
}
