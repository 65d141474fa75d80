//! The bytes of a file that may be very large.

use std::fs::{self, File};
use std::io;
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

/// Below this size, copying a file is cheaper than mapping it.
const SMALLEST_MAPPED: u64 = 256 << 10;

/// The bytes of a file.
pub enum Contents {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

impl Contents {
    /// Opens a regular file. A large one is mapped, so that only the parts used are read.
    #[allow(unsafe_code)]
    pub fn open(path: &Path) -> io::Result<Self> {
        // The kind of file is checked first, because opening a named pipe would block.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() >= SMALLEST_MAPPED {
            // SAFETY: the map is read-only, and this program never writes to a file in place. Like a
            // linker, it relies on no other process rewriting an input while it runs.
            if let Ok(map) = unsafe { Mmap::map(&File::open(path)?) } {
                return Ok(Self::Mapped(map));
            }
        }
        fs::read(path).map(Self::Copied)
    }
}
