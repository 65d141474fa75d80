//! Looks through code objects for the declared kernels, and keeps only what they need.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use registry_formats::Error;
use registry_formats::code_object::{self, CodeObject};
use registry_model::code::Entry;
use registry_model::hash::{hex, sha256};
use registry_model::pattern;
use registry_model::target::TargetId;

use super::Content;
use crate::files::glob_matches;
use crate::lock::{self, Lock, Slot};
use crate::manifest::{Kernel, Manifest};
use registry_model::names::{Closeness as Fit, NameIndex};

pub(super) struct Search<'a> {
    manifest: &'a Manifest,
    wanted: NameIndex<'a>,
    /// The objects that hold a match, as yet with no entries.
    pub objects: Vec<(lock::Object, Content)>,
    /// For each kernel of the manifest.
    pub matches: Vec<Vec<Match>>,
    /// Every symbol that was seen, with a file that holds it, to suggest one for a misspelling.
    pub seen: BTreeMap<String, String>,
}

/// Where an object comes from, which decides the kernels that may use it.
#[derive(Clone, Copy)]
pub(super) struct Provenance<'a> {
    pub path: &'a str,
    pub variant: Option<&'a str>,
    /// Whether it is for all kernels that have no `objects` of their own.
    pub shared: bool,
    pub transient: bool,
}

/// A declared kernel's code in one object.
pub(super) struct Match {
    /// An index into [`Search::objects`].
    pub object: usize,
    pub fit: Fit,
    pub kernel: Found,
    pub phases: Vec<Found>,
}

/// One symbol of an object.
pub(super) struct Found {
    pub entry: Entry,
    pub args: Vec<Slot>,
    pub descriptor_kernarg_size: Option<u32>,
}

impl<'a> Search<'a> {
    pub fn new(manifest: &'a Manifest) -> Self {
        Self {
            manifest,
            wanted: {
                let mut w = NameIndex::default();
                for (i, k) in manifest.kernels.iter().enumerate() {
                    match &k.symbols {
                        crate::manifest::Symbols::One(s) => w.add_name(i, s),
                        crate::manifest::Symbols::Family(p) => {
                            p.iter().for_each(|p| w.add_pattern(i, p))
                        }
                    }
                }
                w
            },
            objects: Vec::new(),
            matches: manifest.kernels.iter().map(|_| Vec::new()).collect(),
            seen: BTreeMap::new(),
        }
    }

    /// Looks through one object. If a kernel needs it, `content` gains its bytes and is kept.
    pub fn offer(
        &mut self,
        from: Provenance<'_>,
        bytes: &[u8],
        content: Content,
    ) -> Result<(), Error> {
        let object = CodeObject::parse(bytes)?;
        let by_name = object
            .kernels
            .iter()
            .map(|kernel| (kernel.name, kernel))
            .collect();
        if self.collect(
            from,
            object.target,
            &by_name,
            |_| true,
            |kernel| Found::new(kernel),
        ) {
            let row = lock::Object {
                path: lock::portable(from.path),
                target: object.target.to_string(),
                variant: from.variant.map(str::to_owned),
                code_object_version: object.version,
                sha256: hex(&sha256(bytes)),
                size: bytes.len() as u64,
                entries: Vec::new(),
                transient: from.transient,
            };
            self.objects.push((
                row,
                Content {
                    bytes: Some(bytes.to_vec()),
                    ..content
                },
            ));
            object.check_loadable()?;
        }
        Ok(())
    }

    /// Takes the lock's word for an object that is not here, for kernels that do not embed it.
    /// Returns whether one needs it.
    pub fn offer_pinned(
        &mut self,
        from: Provenance<'_>,
        object: &lock::Object,
        pinned: &Lock,
    ) -> bool {
        let Ok(target) = object.target.parse() else {
            return false;
        };
        let entries = object.entries.iter().filter_map(|entry| {
            Some((
                entry.entry.symbol.as_str(),
                (&entry.entry, pinned.kernels.get(&entry.kernel)?),
            ))
        });
        let describe = |&(entry, signature): &(&Entry, &lock::Signature)| Found {
            entry: entry.clone(),
            args: signature.args.clone(),
            descriptor_kernarg_size: None,
        };
        let is_needed = self.collect(
            from,
            target,
            &entries.collect(),
            |k| !k.is_embedded(),
            describe,
        );
        if is_needed {
            let variant = from.variant.map(str::to_owned);
            let row = lock::Object {
                entries: Vec::new(),
                variant,
                ..object.clone()
            };
            self.objects.push((row, Content::default()));
        }
        is_needed
    }

    /// Records the matches among `symbols` as those of the next object; returns if there are any.
    fn collect<T>(
        &mut self,
        from: Provenance<'_>,
        target: TargetId,
        symbols: &BTreeMap<&str, T>,
        may_use: impl Fn(&Kernel) -> bool,
        describe: impl Fn(&T) -> Found,
    ) -> bool {
        let mut fits = BTreeMap::<usize, Vec<_>>::new();
        for &symbol in symbols.keys() {
            if !self.seen.contains_key(symbol) {
                self.seen
                    .insert(symbol.to_owned(), format!("{} ({target})", from.path));
            }
            for (index, fit) in self.wanted.owners_of(symbol) {
                let kernel = &self.manifest.kernels[index];
                if may_use(kernel) && is_in_scope(kernel, from, target) {
                    fits.entry(index).or_default().push((
                        symbol,
                        fit,
                        phases(kernel, symbol, symbols),
                    ));
                }
            }
        }
        for (&index, fits) in &fits {
            // A family's pattern may well match its members' phases too.
            let all_phases: BTreeSet<_> = fits.iter().flat_map(|(_, _, phases)| phases).collect();
            for (symbol, fit, phases) in fits
                .iter()
                .filter(|(symbol, ..)| !all_phases.contains(symbol))
            {
                self.matches[index].push(Match {
                    object: self.objects.len(),
                    fit: *fit,
                    kernel: describe(&symbols[symbol]),
                    phases: phases
                        .iter()
                        .map(|phase| describe(&symbols[phase]))
                        .collect(),
                });
            }
        }
        !fits.is_empty()
    }
}

fn is_in_scope(kernel: &Kernel, from: Provenance<'_>, target: TargetId) -> bool {
    let in_objects = match &kernel.objects {
        Some(globs) => globs.iter().any(|glob| glob_matches(glob, from.path)),
        None => from.shared,
    };
    let serves = |wanted: &TargetId| {
        wanted
            .settings()
            .iter()
            .any(|gpu| target.runs_on(gpu).is_ok())
    };
    in_objects
        && kernel
            .targets
            .as_ref()
            .is_none_or(|targets| targets.iter().any(|t| serves(t)))
}

/// The phases of `symbol` that are among `symbols`, required or not.
fn phases<'s, T>(
    kernel: &Kernel,
    symbol: &str,
    symbols: &BTreeMap<&'s str, T>,
) -> BTreeSet<&'s str> {
    let mut phases = BTreeSet::new();
    for phase in &kernel.phases {
        phases.extend(
            symbols
                .get_key_value(phase.replace("{}", symbol).as_str())
                .map(|(name, _)| name),
        );
    }
    for phase in &kernel.optional_phases {
        let phase = phase.replace("{}", &pattern::escape(symbol));
        // Only names with its start are tried, or the time would be quadratic in the kernels.
        let start = pattern::literal_start(&phase);
        let from_start = symbols.range::<str, _>((Bound::Included(start), Bound::Unbounded));
        let near = from_start
            .map(|(name, _)| *name)
            .take_while(|name| name.starts_with(start));
        phases.extend(near.filter(|name| pattern::matches(&phase, name)));
    }
    phases.remove(symbol);
    phases
}

impl Found {
    fn new(kernel: &code_object::AmdKernel<'_>) -> Self {
        let slot = |arg: &code_object::ArgMetadata<'_>| Slot {
            offset: arg.offset,
            size: arg.size,
            kind: arg.kind.to_owned(),
            name: arg.name.map(str::to_owned),
        };
        let descriptor = kernel.descriptor.as_ref();
        Self {
            entry: Entry {
                symbol: kernel.name.to_owned(),
                kernarg_size: kernel.kernarg_size,
                // They differ in some assembly kernels; the larger is the safe one to budget for.
                lds_size: kernel
                    .lds_size
                    .max(descriptor.map_or(0, |descriptor| descriptor.lds_size)),
                max_block_size: kernel.max_block_size,
                required_block: kernel.required_block,
            },
            args: kernel.explicit_args().map(slot).collect(),
            descriptor_kernarg_size: descriptor.and_then(|descriptor| descriptor.kernarg_size),
        }
    }
}
