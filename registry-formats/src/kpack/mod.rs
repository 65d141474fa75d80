//! The kpack archives of ROCm's build system, and the references to them in split libraries.
//!
//! An archive holds the bundles of several libraries, usually for one processor. A bundle is known
//! there by a name such as `lib/librocfft.so.0#2`: its library's, and its number in that library.

mod archive;
mod reference;

pub use archive::{Entry, entries, is_archive};
pub use reference::{Reference, TARGET_PLACEHOLDER};

use crate::msgpack::Reader;
use crate::{Error, Result, limits};

/// Reads a path, a target or the name of a bundle.
fn read_name<'a>(reader: &mut Reader<'a>) -> Result<&'a str> {
    let name = reader.str()?;
    if name.len() > limits::KPACK_NAME_BYTES {
        return Err(Error::over_limit(
            "the length of a name",
            limits::KPACK_NAME_BYTES,
        ));
    }
    Ok(name)
}

fn required<T>(value: Option<T>, key: &str) -> Result<T> {
    value.ok_or_else(|| Error::damaged(format_args!("`{key}` is missing")))
}

fn check_count(count: usize, what: &str, limit: usize) -> Result<()> {
    if count > limit {
        return Err(Error::over_limit(
            format_args!("the number of {what}"),
            limit,
        ));
    }
    Ok(())
}
