//! What every layer needs, and that knows nothing of kernels.

mod error;
mod list;
mod scratch;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use error::bail;
pub use error::{Error, ErrorKind, Rejection, Result};
pub(crate) use list::AppendList;
pub(crate) use scratch::{with_scratch, with_zeros};

/// No update of ours can be left half done, so another thread's panic does not matter.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
