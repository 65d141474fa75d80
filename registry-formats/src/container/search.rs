//! Finds the next place where any format's magic occurs.

use memchr::memmem::Finder;

/// How many bytes are searched for one magic before the others catch up.
const STRIDE: usize = 32 << 10;

/// No magic is searched for far ahead of the others, so the body of a container is never read, and
/// no byte is searched twice for the same magic.
pub(super) struct Search<'a> {
    bytes: &'a [u8],
    magics: Vec<Magic>,
}

struct Magic {
    finder: Finder<'static>,
    /// The offset before which this magic is known not to occur again.
    searched_to: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let mut magics = Vec::with_capacity(super::FORMATS.len());
        for format in super::FORMATS {
            magics.push(Magic {
                finder: Finder::new(format.magic),
                searched_to: 0,
            });
        }
        Self { bytes, magics }
    }

    /// The offset of the first magic at or after `from`.
    pub(super) fn next(&mut self, from: usize) -> Option<usize> {
        for magic in &mut self.magics {
            magic.searched_to = magic.searched_to.max(from);
        }
        loop {
            let magic = self
                .magics
                .iter_mut()
                .min_by_key(|magic| magic.searched_to)?;
            let rest = self.bytes.get(magic.searched_to..)?;
            let window = &rest[..rest.len().min(STRIDE + magic.finder.needle().len())];
            match magic.finder.find(window) {
                Some(0) => return Some(magic.searched_to),
                Some(distance) => magic.searched_to += distance,
                None => magic.searched_to += STRIDE,
            }
        }
    }
}
