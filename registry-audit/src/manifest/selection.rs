//! Digests of the keys that choose code. While they and the files are as the lock has them, a search
//! would find what the lock lists, so a build need not search.
//!
//! Locks hold these digests, so the text that is hashed must never change. A key that is not given
//! adds nothing to it, which leaves room for new keys.

use std::fmt::{Display, Write};

use registry_model::digest::Fnv1a;

use super::{Declaration, Manifest, Symbols};
use crate::finding::Code;

#[derive(Default)]
struct Keys(String);

impl Keys {
    fn add(&mut self, key: &str, values: impl IntoIterator<Item = impl Display>) {
        for value in values {
            let _ = write!(self.0, "{key}\0{value}\0");
        }
    }

    fn add_flag(&mut self, key: &str, is_set: bool) {
        self.add(key, is_set.then_some(true));
    }

    fn digest(&self) -> Fnv1a {
        Fnv1a::of(self.0.as_bytes())
    }
}

impl Manifest {
    /// Of the keys that say where kernels are looked for, and which are generated.
    pub fn selection(&self) -> Fnv1a {
        let mut keys = Keys::default();
        keys.add("objects", &self.objects);
        keys.add("generate", &self.generate);
        for variant in &self.variants {
            keys.add("variants", [&variant.name]);
            keys.add("objects", &variant.objects);
        }
        for sources in &self.sources {
            keys.add("sources", [&sources.name]);
            keys.add("variant", &sources.variant);
            keys.add("prebuilt", &sources.prebuilt);
        }
        keys.digest()
    }
}

impl Declaration {
    /// Of the keys that choose the kernel's code and what is read of it; `None` if it has no entry.
    pub fn selection(&self) -> Option<Fnv1a> {
        if self.is_generated {
            return None;
        }
        let mut keys = Keys::default();
        match &self.symbols {
            Symbols::One(symbol) => keys.add("symbol", [symbol]),
            Symbols::Family(patterns) => keys.add("symbols", patterns.iter()),
        }
        // An empty list differs from none.
        keys.add_flag("own objects", self.objects.is_some());
        keys.add("objects", self.objects.iter().flatten());
        keys.add_flag("own targets", self.targets.is_some());
        keys.add("targets", self.targets.iter().flatten());
        keys.add("phases", &self.phases);
        keys.add("optional-phases", &self.optional_phases);
        keys.add("skip-args", &self.skip_args);
        keys.add("replaces", &self.replaces);
        keys.add("original", &self.original);
        keys.add_flag("triton", self.triton().is_some());
        keys.add_flag("allow triton", self.allows(Code::Triton.as_str()));
        Some(keys.digest())
    }
}
