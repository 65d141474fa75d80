//! Looks through code objects for the declared kernels, and keeps only what they need.

use std::collections::{BTreeMap, BTreeSet};

use registry_formats::Error;
use registry_formats::code_object::{AmdKernel, CodeObject, Defect};
use registry_model::code::{Entry, Object, is_run_by_the_loader};
use registry_model::digest::Sha256;
use registry_model::glob;
use registry_model::layout::Slot;
use registry_model::lock::{Lock, UsedObject};
use registry_model::names::{Fit, NameIndex, Role, phases_among};
use registry_model::target::TargetId;

use super::Content;
use crate::files::portable;
use crate::manifest::{At, Declaration, Manifest, Symbols};

pub(super) struct Search<'a> {
    manifest: &'a Manifest,
    /// The manifest's symbols, each known by the index of its kernel and its place in `symbols`.
    wanted: NameIndex<(usize, usize)>,
    /// Patterns that are searched for beside the kernels.
    selection: NameIndex,
    /// The objects that hold a match, as yet with no entries.
    pub objects: Vec<(UsedObject, Content)>,
    /// The matches of each kernel of the manifest, and then those of each pattern.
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
    /// Which of the kernel's names fits it.
    pub fit: Fit<usize>,
    pub main: Symbol,
    pub phases: Vec<Symbol>,
}

/// One symbol of an object.
pub(super) struct Symbol {
    pub entry: Entry,
    pub wave_size: Option<u32>,
    pub args: Vec<Slot>,
    pub defects: Vec<Defect>,
}

/// The names that a declared kernel wants of the object that is being searched.
struct Wanted<'s> {
    /// An index into [`Search::matches`].
    kernel: usize,
    fit: Fit<usize>,
    main: &'s str,
    phases: BTreeSet<&'s str>,
}

impl<'a> Search<'a> {
    pub fn new(manifest: &'a Manifest) -> Self {
        Self::selecting(manifest, &[])
    }

    /// A search for the kernels of `manifest`, and also for all that `patterns` select.
    pub fn selecting(manifest: &'a Manifest, patterns: &[At<String>]) -> Self {
        let mut wanted = NameIndex::default();
        for (index, kernel) in manifest.kernels.iter().enumerate() {
            match &kernel.symbols {
                Symbols::One(name) => wanted.add((index, 0), Role::Kernel, name),
                Symbols::Family(patterns) => {
                    for (place, pattern) in patterns.iter().enumerate() {
                        wanted.add((index, place), Role::Family, pattern);
                    }
                }
            }
        }
        let owners = manifest.kernels.len() + patterns.len();
        Self {
            manifest,
            wanted,
            selection: NameIndex::of(Role::Selection, patterns),
            objects: Vec::new(),
            matches: (0..owners).map(|_| Vec::new()).collect(),
            seen: BTreeMap::new(),
        }
    }

    /// Looks through one object. If a kernel needs it, `content` gains its bytes and is kept.
    pub fn look_in(
        &mut self,
        from: Provenance<'_>,
        bytes: &[u8],
        content: Content,
    ) -> Result<(), Error> {
        let code = CodeObject::parse(bytes)?;
        let kernels: BTreeMap<&str, &AmdKernel<'_>> = code
            .kernels
            .iter()
            .map(|kernel| (kernel.name, kernel))
            .collect();
        let wanted = self.wanted_among(&kernels.keys().copied().collect(), from, code.target);
        if wanted.is_empty() {
            return Ok(());
        }

        let names: BTreeSet<&str> = wanted.iter().flat_map(Wanted::names).collect();
        let used: Vec<_> = names.iter().map(|name| kernels[name]).collect();
        let mut defects = BTreeMap::<String, Vec<Defect>>::new();
        let mut result = Ok(());
        for defect in code.defects(&used) {
            match &defect.symbol {
                Some(symbol) => defects.entry(symbol.clone()).or_default().push(defect),
                None => result = Err(defect.into()),
            }
        }
        self.add_matches(wanted, |name| Symbol {
            entry: kernels[name].entry().owned(),
            wave_size: Some(kernels[name].wave_size),
            args: kernels[name].slots().iter().map(Slot::owned).collect(),
            defects: defects.get(name).cloned().unwrap_or_default(),
        });
        let object = Object {
            path: portable(from.path),
            target: code.target,
            variant: None,
            code_object_version: code.version,
            sha256: Sha256::of(bytes),
            size: bytes.len() as u64,
        };
        self.add_object(
            object,
            from,
            Content {
                bytes: Some(bytes.to_vec()),
                has_one_kernel: code.kernels.len() == 1,
                ..content
            },
        );
        result
    }

    /// Takes the lock's word for an object that is not here, for the kernels that do not embed it.
    /// Returns whether one of those needs it.
    pub fn look_in_pins(
        &mut self,
        from: Provenance<'_>,
        absent: &UsedObject,
        pinned: &Lock,
    ) -> bool {
        let mut symbols = BTreeMap::new();
        for used in &absent.entries {
            if let Some(signature) = pinned.kernels.get(&used.kernel) {
                symbols.insert(used.entry.symbol.as_str(), (used, &signature.args));
            }
        }
        let mut wanted = self.wanted_among(
            &symbols.keys().copied().collect(),
            from,
            absent.object.target,
        );
        wanted.retain(|wanted| {
            let kernel = self.manifest.kernels.get(wanted.kernel);
            kernel.is_some_and(|kernel| !kernel.is_embedded())
        });
        if wanted.is_empty() {
            return false;
        }
        self.add_matches(wanted, |name| {
            let (used, args) = symbols[name];
            Symbol {
                entry: used.entry.clone(),
                wave_size: used.wave_size,
                args: args.clone(),
                defects: Vec::new(),
            }
        });
        self.add_object(absent.object.clone(), from, Content::default());
        true
    }

    fn wanted_among<'s>(
        &mut self,
        symbols: &BTreeSet<&'s str>,
        from: Provenance<'_>,
        target: TargetId,
    ) -> Vec<Wanted<'s>> {
        let mut wanted = Vec::new();
        let mut all_phases = BTreeSet::new();
        for &main in symbols {
            if !self.seen.contains_key(main) {
                self.seen
                    .insert(main.to_owned(), format!("{} ({target})", from.path));
            }
            if from.shared && !is_run_by_the_loader(main) {
                for fit in self.selection.demangle_and_fit(main) {
                    wanted.push(Wanted {
                        kernel: self.manifest.kernels.len() + fit.name,
                        fit,
                        main,
                        phases: BTreeSet::new(),
                    });
                }
            }
            for Fit { name, closeness } in self.wanted.demangle_and_fit(main) {
                let (kernel, name) = name;
                let declaration = &self.manifest.kernels[kernel];
                if may_use(declaration, from, target) {
                    let phases = phases_among(
                        symbols,
                        main,
                        &declaration.phases,
                        &declaration.optional_phases,
                    );
                    all_phases.extend(phases.iter().map(|&phase| (kernel, phase)));
                    wanted.push(Wanted {
                        kernel,
                        fit: Fit { name, closeness },
                        main,
                        phases,
                    });
                }
            }
        }
        // A family's pattern may well match its members' phases too.
        wanted.retain(|wanted| !all_phases.contains(&(wanted.kernel, wanted.main)));
        wanted
    }

    /// Notes matches in the object that is added next.
    fn add_matches(&mut self, wanted: Vec<Wanted<'_>>, describe: impl Fn(&str) -> Symbol) {
        for wanted in wanted {
            self.matches[wanted.kernel].push(Match {
                object: self.objects.len(),
                fit: wanted.fit,
                main: describe(wanted.main),
                phases: wanted.phases.into_iter().map(&describe).collect(),
            });
        }
    }

    fn add_object(&mut self, object: Object, from: Provenance<'_>, content: Content) {
        let used = UsedObject {
            object: Object {
                variant: from.variant.map(str::to_owned),
                ..object
            },
            entries: Vec::new(),
            transient: from.transient,
        };
        self.objects.push((used, content));
    }
}

impl<'s> Wanted<'s> {
    fn names(&self) -> impl Iterator<Item = &'s str> {
        self.phases.iter().copied().chain([self.main])
    }
}

impl Match {
    /// The kernel's own symbol, and then its phases.
    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        [&self.main].into_iter().chain(&self.phases)
    }
}

/// Whether the kernel's own `objects` and `targets`, where it has them, let it use an object.
fn may_use(kernel: &Declaration, from: Provenance<'_>, target: TargetId) -> bool {
    let is_in_objects = match &kernel.objects {
        Some(globs) => globs.iter().any(|glob| glob::matches(glob, from.path)),
        None => from.shared,
    };
    let is_in_targets = match &kernel.targets {
        Some(targets) => targets.iter().any(|wanted| target.runs_on_some_of(wanted)),
        None => true,
    };
    is_in_objects && is_in_targets
}
