//! From the files that the manifest names to the facts that a lock holds.

mod agreement;
mod libraries;
mod objects;
mod release;
mod search;
mod sources;
mod types;
mod unresolved;

use crate::context::{Context, Purpose};
use crate::finding::Finding;
use crate::lock::Lock;
use search::Search;
#[cfg(feature = "cpu")]
pub(crate) use sources::compile_failure;

#[derive(Default)]
pub(crate) struct Observed {
    pub facts: Lock,
    /// One for each of the facts' objects.
    pub contents: Vec<Content>,
    pub compiled: sources::Products,
}

/// What a lock does not hold of an object.
#[derive(Default)]
pub(crate) struct Content {
    /// Its file as the manifest names it, if the build reads one.
    pub file: Option<String>,
    /// `None` for a pinned object that is not embedded, and is not on this machine.
    pub bytes: Option<Vec<u8>>,
    /// The same code with debug information, if it was just compiled.
    pub debug: Option<Vec<u8>>,
    pub origin: Option<Origin>,
}

impl Content {
    fn is_prebuilt(&self) -> bool {
        self.origin.is_some() && self.debug.is_none()
    }
}

/// The source that an object was compiled from.
pub(crate) struct Origin {
    /// An index into the manifest's `sources`.
    pub set: usize,
    #[cfg_attr(not(feature = "cpu"), expect(dead_code))]
    pub source: String,
}

pub(crate) fn observe(cx: &mut Context<'_>) -> Observed {
    if cx.purpose == Purpose::Docs && (cx.manifest.lock || !cx.manifest.sources.is_empty()) {
        return Observed {
            facts: trust_the_lock(cx),
            ..Observed::default()
        };
    }
    let mut search = Search::new(cx.manifest);
    objects::offer_all(cx, &mut search);
    let (compiled, pins) = sources::offer_all(cx, &mut search);

    let (mut facts, contents) = agreement::settle(cx, search);
    for (object, content) in facts.objects.iter().zip(&contents) {
        if object.is_embedded(cx.manifest) {
            cx.files.required.extend(content.file.clone());
        }
    }
    facts.sources = pins;
    types::gather(cx, &mut facts, &contents);
    facts.libraries = libraries::observe_all(cx, &facts);
    Observed {
        facts,
        contents,
        compiled,
    }
}

fn trust_the_lock(cx: &mut Context<'_>) -> Lock {
    for kernel in &cx.manifest.kernels {
        if !cx.pinned.kernels.contains_key(kernel.name.as_str()) {
            let message = format!("under DOCS_RS, `{}` must be in kernels.lock", kernel.name);
            cx.report(
                Finding::new("outdated-lock", &kernel.name.span, message).fix(
                    "remove any `lock = false`, run `cargo kernels accept`, and publish the lock",
                ),
            );
        }
    }
    cx.pinned.clone()
}
