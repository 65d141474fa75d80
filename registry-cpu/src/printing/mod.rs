//! `printf`: the host's side of the messages that ROCm's device libraries send.

mod format;
mod hostcall;
mod numbers;

pub use hostcall::Hostcall;

/// What a launch has printed. Each stream ends after [`Self::LIMIT`] bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printed {
    /// The text of `printf`.
    pub stdout: Vec<u8>,
    /// The text of a failed `assert` of ROCm's headers.
    pub stderr: Vec<u8>,
}

impl Printed {
    /// The most bytes that are kept of each stream.
    pub const LIMIT: usize = 16 << 20;

    /// Whether text may have been dropped.
    pub fn is_full(&self) -> bool {
        self.stdout.len().max(self.stderr.len()) == Self::LIMIT
    }

    pub(crate) fn size(&self) -> usize {
        self.stdout.len() + self.stderr.len()
    }

    pub(crate) fn append(&mut self, later: Self) {
        add(&mut self.stdout, &later.stdout);
        add(&mut self.stderr, &later.stderr);
    }
}

fn add(stream: &mut Vec<u8>, text: &[u8]) {
    let room = Printed::LIMIT - stream.len();
    stream.extend_from_slice(&text[..text.len().min(room)]);
}
