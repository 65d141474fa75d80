//! Looks through code objects for the declared kernels, and keeps only what they need.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use registry_audit::binaries::{Binary, SideFiles};
use registry_audit::files::portable;
use registry_audit::manifest::{Declaration, Manifest, Symbols};
use registry_audit::prebuilt::SourceObject;
use registry_formats::Error;
use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_model::code::is_run_by_the_loader;
use registry_model::digest::Sha256;
use registry_model::glob;
use registry_model::lock::{LeftOutKernel, Lock, UsedObject};
use registry_model::names::{Closest, Fit, NameIndex, PhaseSearch, Role};
use registry_model::target::TargetId;

use super::absent;
use crate::catalog::{self, Kernel};

pub(super) struct Search<'a> {
    manifest: &'a Manifest,
    /// The names of the kernels that have no `objects` of their own.
    of_shared_objects: NameIndex<NameId>,
    /// The names of the others, by each of their globs. Thousands of them may have one symbol.
    by_own_glob: HashMap<&'a str, NameIndex<NameId>>,
    generate: NameIndex,
    /// The lock's objects by their path, once one is found to be absent.
    pinned_by_path: Option<HashMap<String, Vec<usize>>>,
    found: Found,
}

/// One of the manifest's `symbol` and `symbols`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NameId {
    kernel: usize,
    /// Its place in `symbols`.
    place: usize,
}

/// The result of a search.
#[derive(Default)]
pub(super) struct Found {
    /// The objects that hold a match.
    pub objects: Vec<Holder>,
    /// The matches of each kernel, by its key in the manifest.
    pub of_kernels: BTreeMap<String, Vec<Match>>,
    /// The matches of all patterns of `generate`.
    pub of_patterns: Vec<Match>,
    /// Every symbol that was seen, with a file that holds it, to suggest one for a misspelling.
    pub seen: BTreeMap<String, String>,
    /// The kernels of sources that could not be compiled, and so were not there to be seen.
    pub left_out: BTreeSet<LeftOutKernel>,
}

/// An object that holds a match.
pub(super) struct Holder {
    pub object: catalog::Object,
    /// Its file as the manifest names it, if it is one of `objects` or `variants`.
    pub file: Option<String>,
    /// Those of its kernels, by symbol. They are read only if another object has the same symbol.
    pub fingerprints: OnceCell<HashMap<String, Sha256>>,
}

/// Where an object comes from, which decides the kernels that may use it.
pub(super) struct Provenance<'a> {
    path: &'a str,
    /// Whether `path` is a file of `objects` or `variants`.
    is_listed: bool,
    variant: Option<&'a str>,
    /// Whether it is for all kernels that have no `objects` of their own.
    is_shared: bool,
    /// The globs of kernels' own `objects` that match it.
    own_globs: Vec<&'a str>,
}

/// A kernel's code in one object.
#[derive(Clone)]
pub(super) struct Match {
    /// An index into [`Found::objects`].
    pub object: usize,
    /// Which of the kernel's names, or which pattern of `generate`, fits it.
    pub fit: Fit<usize>,
    pub main: Kernel,
    pub phases: Vec<Kernel>,
}

/// The symbols that a name wants of the object that is being searched.
struct Wanted<'s> {
    owner: Owner,
    fit: Fit<usize>,
    main: &'s str,
    phases: BTreeSet<&'s str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// An index into the manifest's kernels.
    Kernel(usize),
    Generate,
}

impl<'a> Provenance<'a> {
    /// One for each variant of the file. A variant's file is not also plain code, though `objects`
    /// may match it.
    pub fn all_of(binary: &'a Binary<'_>) -> Vec<Self> {
        let mut variants: Vec<_> = binary.variants.iter().copied().map(Some).collect();
        if variants.is_empty() {
            variants.push(None);
        }
        let of_variant = |variant| Self {
            path: &binary.path,
            is_listed: true,
            variant,
            is_shared: binary.is_shared,
            own_globs: binary.own_globs.clone(),
        };
        variants.into_iter().map(of_variant).collect()
    }
}

impl<'a> Search<'a> {
    pub fn new(manifest: &'a Manifest) -> Self {
        let mut of_shared_objects = NameIndex::default();
        let mut by_own_glob = HashMap::<_, NameIndex<_>>::new();
        for (index, kernel) in manifest.kernels.iter().enumerate() {
            match &kernel.objects {
                None => add_names(&mut of_shared_objects, index, kernel),
                Some(globs) => {
                    for glob in globs {
                        add_names(by_own_glob.entry(glob.as_str()).or_default(), index, kernel);
                    }
                }
            }
        }
        Self {
            manifest,
            of_shared_objects,
            by_own_glob,
            generate: NameIndex::of(Role::Selection, &manifest.generate),
            pinned_by_path: None,
            found: Found::default(),
        }
    }

    pub fn provenance_of<'p>(
        &self,
        object: &'p SourceObject,
        variant: Option<&'p str>,
    ) -> Provenance<'p>
    where
        'a: 'p,
    {
        let globs = self.by_own_glob.keys().copied();
        Provenance {
            path: &object.path,
            is_listed: false,
            variant,
            is_shared: true,
            own_globs: globs.filter(|it| glob::matches(it, &object.path)).collect(),
        }
    }

    /// Looks through one object, and keeps it if a name wants any of it.
    pub fn look_in(
        &mut self,
        from: &Provenance<'_>,
        bytes: &[u8],
        side: &SideFiles,
        origin: impl FnOnce() -> Option<Arc<SourceObject>>,
    ) -> Result<(), Error> {
        let code = CodeObject::parse(bytes)?;
        let kernels: BTreeMap<&str, &AmdKernel<'_>> =
            code.kernels.iter().map(|it| (it.name, it)).collect();
        let wanted = self.wanted_among(&kernels.keys().copied().collect(), from, code.target);
        if wanted.is_empty() {
            return Ok(());
        }
        let symbols: BTreeSet<&str> = wanted.iter().flat_map(Wanted::symbols).collect();
        let used: Vec<_> = symbols.iter().map(|symbol| kernels[symbol]).collect();
        let mut object = catalog::Object::read(&portable(from.path), bytes, &code, &used, side);
        object.origin = origin();
        let defect = object.defect.clone();
        self.keep(object, from, wanted);
        defect.map_or(Ok(()), |defect| Err(defect.into()))
    }

    /// Takes the lock's word for a file that is not here, for the kernels that do not embed it.
    /// Returns whether one of those needs it.
    pub fn look_in_pins(&mut self, binary: &Binary<'_>, pinned: &Lock) -> bool {
        let by_path = self.pinned_by_path.get_or_insert_with(|| by_path(pinned));
        let before = self.found.objects.len();
        // No edit of the manifest would give a kernel this file's code, so its symbols are not suggested.
        let seen = std::mem::take(&mut self.found.seen);
        for index in by_path.get(&binary.path).cloned().unwrap_or_default() {
            for from in Provenance::all_of(binary) {
                let object = absent::as_pinned(&pinned.objects[index], pinned);
                let symbols: Vec<String> = object.kernels.keys().cloned().collect();
                let symbols = symbols.iter().map(String::as_str).collect();
                let mut wanted = self.wanted_among(&symbols, &from, object.identity.target);
                wanted.retain(|wanted| match wanted.owner {
                    Owner::Kernel(kernel) => {
                        let kernel = &self.manifest.kernels[kernel];
                        self.may_use_pins(kernel, &pinned.objects[index], pinned)
                    }
                    Owner::Generate => false,
                });
                if !wanted.is_empty() {
                    self.keep(object, &from, wanted);
                    self.restore_own_limits(&pinned.objects[index]);
                }
            }
        }
        self.found.seen = seen;
        self.found.objects.len() > before
    }

    /// Whether `kernel` may take code from an `absent` object. While its keys are the lock's, it takes
    /// only what the lock gives it, as a build does.
    fn may_use_pins(&self, kernel: &Declaration, absent: &UsedObject, pinned: &Lock) -> bool {
        let name = kernel.name.as_str();
        let is_pinned_there = || absent.entries.iter().any(|it| it.kernel == name);
        let has_other_keys = || {
            let keys = pinned.kernels.get(name).and_then(|it| it.selection);
            keys != kernel.selection() || pinned.selection != Some(self.manifest.selection())
        };
        !kernel.is_embedded() && (is_pinned_there() || has_other_keys())
    }

    /// Two kernels with one symbol have different limits if only one has `triton = true`. This gives
    /// each its own, in the object that was kept last.
    fn restore_own_limits(&mut self, pinned: &UsedObject) {
        let object = self.found.objects.len() - 1;
        for own in &pinned.entries {
            let matches = self.found.of_kernels.get_mut(&own.kernel);
            let latest = matches.into_iter().flatten().rev();
            for found in latest.take_while(|found| found.object == object) {
                if found.main.entry.symbol == own.entry.symbol {
                    found.main.entry = own.entry.clone();
                }
            }
        }
    }

    /// Of the symbols that a name could stand for, only those that it describes best are meant.
    pub fn finish(mut self) -> Found {
        let of_kernels = self.found.of_kernels.values_mut();
        for matches in of_kernels.chain([&mut self.found.of_patterns]) {
            let closest: Closest<usize> = matches.iter().map(|found| found.fit).collect();
            matches.retain(|found| closest.is_meant(&found.fit));
        }
        self.found
    }

    fn wanted_among<'s>(
        &mut self,
        symbols: &BTreeSet<&'s str>,
        from: &Provenance<'_>,
        target: TargetId,
    ) -> Vec<Wanted<'s>> {
        let mut indexes = Vec::from_iter(from.own_globs.iter().map(|it| &self.by_own_glob[it]));
        if from.is_shared {
            indexes.push(&self.of_shared_objects);
        }
        let mut wanted = Vec::new();
        let phase_search = PhaseSearch::new(symbols);
        let mut all_phases = BTreeSet::new();
        for &main in symbols {
            if !self.found.seen.contains_key(main) {
                let place = format!("{} ({target})", from.path);
                self.found.seen.insert(main.to_owned(), place);
            }
            if from.is_shared && !is_run_by_the_loader(main) {
                for fit in self.generate.demangle_and_fit(main) {
                    wanted.push(Wanted {
                        owner: Owner::Generate,
                        fit,
                        main,
                        phases: BTreeSet::new(),
                    });
                }
            }
            // Two globs of one kernel may match the file.
            let fits = indexes.iter().flat_map(|it| it.demangle_and_fit(main));
            let fits: BTreeMap<_, _> = fits.map(|fit| (fit.name, fit.closeness)).collect();
            for (NameId { kernel, place }, closeness) in fits {
                let declaration = &self.manifest.kernels[kernel];
                if !is_in_its_targets(declaration, target) {
                    continue;
                }
                let (required, optional) = (&declaration.phases, &declaration.optional_phases);
                let phases = phase_search.phases_of(main, required, optional);
                let owner = Owner::Kernel(kernel);
                all_phases.extend(phases.iter().map(|&phase| (owner, phase)));
                let fit = Fit {
                    name: place,
                    closeness,
                };
                wanted.push(Wanted {
                    owner,
                    fit,
                    main,
                    phases,
                });
            }
        }
        // A family's pattern may well match its members' phases too.
        wanted.retain(|wanted| !all_phases.contains(&(wanted.owner, wanted.main)));
        wanted
    }

    fn keep(
        &mut self,
        mut object: catalog::Object,
        from: &Provenance<'_>,
        wanted: Vec<Wanted<'_>>,
    ) {
        for wanted in wanted {
            let phases = wanted.phases.iter().map(|&it| object.kernels[it].clone());
            let found = Match {
                object: self.found.objects.len(),
                fit: wanted.fit,
                main: object.kernels[wanted.main].clone(),
                phases: phases.collect(),
            };
            match wanted.owner {
                Owner::Generate => self.found.of_patterns.push(found),
                Owner::Kernel(index) => {
                    let key = self.manifest.kernels[index].name.to_string();
                    self.found.of_kernels.entry(key).or_default().push(found);
                }
            }
        }
        object.identity.variant = from.variant.map(str::to_owned);
        self.found.objects.push(Holder {
            object,
            file: from.is_listed.then(|| from.path.to_owned()),
            fingerprints: OnceCell::new(),
        });
    }
}

fn add_names(index: &mut NameIndex<NameId>, kernel: usize, declaration: &Declaration) {
    match &declaration.symbols {
        Symbols::One(name) => index.add(NameId { kernel, place: 0 }, Role::Kernel, name),
        Symbols::Family(patterns) => {
            for (place, pattern) in patterns.iter().enumerate() {
                index.add(NameId { kernel, place }, Role::Family, pattern);
            }
        }
    }
}

/// Whether the kernel's own `targets`, where it has them, let it use an object.
fn is_in_its_targets(kernel: &Declaration, target: TargetId) -> bool {
    let own = kernel.targets.as_ref();
    own.is_none_or(|targets| targets.iter().any(|wanted| target.runs_on_some_of(wanted)))
}

fn by_path(pinned: &Lock) -> HashMap<String, Vec<usize>> {
    let mut by_path = HashMap::<_, Vec<_>>::new();
    for (index, used) in pinned.objects.iter().enumerate() {
        let of_path = by_path.entry(used.object.path.clone()).or_default();
        of_path.push(index);
    }
    by_path
}

impl Holder {
    /// Whether each build compiles it anew.
    pub fn is_transient(&self) -> bool {
        let origin = self.object.origin.as_ref();
        origin.is_some_and(|origin| !origin.is_prebuilt)
    }

    /// Whether it is one of the package's files, and Triton compiled it.
    pub fn is_tritons(&self) -> bool {
        self.file.is_some() && self.object.is_tritons
    }
}

impl<'s> Wanted<'s> {
    fn symbols(&self) -> impl Iterator<Item = &'s str> {
        self.phases.iter().copied().chain([self.main])
    }
}

impl Match {
    /// The kernel's own symbol, and then its phases.
    pub fn symbols(&self) -> impl Iterator<Item = &Kernel> {
        [&self.main].into_iter().chain(&self.phases)
    }
}
