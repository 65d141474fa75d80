//! `--kernel`, for the commands that read binaries.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use registry_model::names::{NameIndex, Role};

/// A pattern for kernels. Threads may share it.
pub struct KernelPattern {
    index: NameIndex,
    /// Demangling and matching are slow, and a library has each symbol once for every target.
    answers: Mutex<HashMap<String, bool>>,
}

impl KernelPattern {
    pub fn new(pattern: &str) -> Self {
        Self {
            index: NameIndex::of(Role::Selection, &[pattern]),
            answers: Mutex::default(),
        }
    }

    /// Whether it fits any spelling of the kernel.
    pub fn fits(&self, symbol: &str) -> bool {
        if let Some(&answer) = self.answers().get(symbol) {
            return answer;
        }
        let answer = self.index.any_fits(symbol);
        self.answers().insert(symbol.to_owned(), answer);
        answer
    }

    fn answers(&self) -> MutexGuard<'_, HashMap<String, bool>> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
