//! Which kernels of a library's releases each replacement stands in for.
//!
//! The manifest names the *original*, and each release answers for itself, since the symbol of a
//! C++ kernel varies with its parameters and with the platform.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use registry_audit::finding::{Code, Finding, Findings, Span, first_lines};
use registry_audit::manifest::{Declaration, DeclaredLibrary, Manifest};
use registry_formats::types::named_types;
use registry_model::layout::{Place, Slot};
use registry_model::lock::{Library, Lock, PtxSignature, Signature};
use registry_model::names::{Closeness, NameIndex, Role, demangle, qualified_name};
use registry_model::types::Evidence;

/// A kernel with `replaces`, or one member of such a family.
pub(super) struct Replacement<'a> {
    pub declaration: &'a Declaration,
    pub symbol: &'a str,
    signature: &'a Signature,
    /// What its code says of its types.
    evidence: Vec<Evidence>,
}

/// All the replacements for one library, indexed by the names of their originals.
pub(super) struct Replacements<'a> {
    pub all: Vec<Replacement<'a>>,
    names: NameIndex,
}

/// A kernel of one release that a replacement's name for its original fits.
#[derive(Clone)]
pub(super) struct Candidate {
    /// An index into [`Replacements::all`].
    pub replacement: usize,
    /// An index into the releases that are searched.
    pub release: usize,
    pub symbol: String,
    closeness: Closeness,
    /// Whether the replacement takes its parameters.
    fits: bool,
}

/// What became of the candidates that the names mean.
#[derive(Default)]
pub(super) struct Choice {
    pub replaced: Vec<Candidate>,
    /// Their replacements take the parameters of another release.
    with_other_parameters: Vec<Candidate>,
}

impl Replacement<'_> {
    /// What the manifest calls its original.
    pub fn name(&self) -> &str {
        self.declaration.name_of_original(self.symbol)
    }

    fn span(&self) -> &Span {
        let stated = self.declaration.original.as_ref();
        &stated.unwrap_or(&self.declaration.name).span
    }

    fn takes_the_parameters_of(&self, symbol: &str, args: &[Place]) -> bool {
        let original = PtxSignature {
            args: args.to_vec(),
            types: named_types(symbol, args),
            ..PtxSignature::default()
        };
        let types_agree = self.declaration.allows(Code::TypesDiffer.as_str())
            || original.other_types_in(&self.evidence).next().is_none();
        original.has_the_sizes_of(self.signature.args.iter().map(Slot::place)) && types_agree
    }
}

impl<'a> Replacements<'a> {
    pub fn new(manifest: &'a Manifest, library: &DeclaredLibrary, facts: &'a Lock) -> Self {
        let mut all = Vec::new();
        let uses = facts.uses_by_kernel();
        for declaration in manifest.replacements_for(library) {
            let name = declaration.name.as_str();
            let (Some(signature), Some(uses)) = (facts.kernels.get(name), uses.get(name)) else {
                continue;
            };
            let mut evidence = signature.evidence_by_member(uses);
            all.extend(signature.symbols.iter().map(|symbol| Replacement {
                declaration,
                symbol,
                signature,
                evidence: evidence.remove(symbol.as_str()).unwrap_or_default(),
            }));
        }
        let mut names = NameIndex::default();
        for (index, replacement) in all.iter().enumerate() {
            names.add(index, Role::Kernel, replacement.name());
            // A release that lacks a mangled symbol may have its function under another.
            if let Some(cpp_name) = qualified_name(replacement.name()) {
                names.add(index, Role::Kernel, &cpp_name);
            }
        }
        Self { all, names }
    }

    /// Whether any of them might replace the kernel `symbol`.
    pub fn may_replace(&self, symbol: &str) -> bool {
        self.names.any_fits(symbol)
    }

    /// A candidate for each replacement whose name fits this kernel of a release.
    pub fn candidates(&self, release: usize, symbol: &str, args: &[Place]) -> Vec<Candidate> {
        let fits = self.names.demangle_and_fit(symbol).into_iter();
        fits.map(|fit| Candidate {
            replacement: fit.name,
            release,
            symbol: symbol.to_owned(),
            closeness: fit.closeness,
            fits: self.all[fit.name].takes_the_parameters_of(symbol, args),
        })
        .collect()
    }

    /// The candidates in a release that is known only by its pins. It lists only the kernels that
    /// were replaced, so a name that it was not searched for might mean another.
    pub fn pinned_candidates(&self, pinned: &Library, release: usize) -> Vec<Candidate> {
        let mut searched_for = HashSet::new();
        for (name, symbols) in pinned.originals.values().flatten() {
            searched_for.extend(symbols.iter().map(|symbol| (name.as_str(), symbol)));
        }
        let mut candidates = Vec::new();
        for symbol in pinned.releases[release].symbols() {
            let Some(original) = pinned.kernels.get(symbol) else {
                continue;
            };
            for candidate in self.candidates(release, symbol, &original.args) {
                let name = self.all[candidate.replacement].name();
                if name == symbol || searched_for.contains(&(name, symbol)) {
                    candidates.push(candidate);
                }
            }
        }
        candidates
    }

    /// Chooses the candidates that are replaced. If a replacement takes the parameters of none, it keeps
    /// them all, so that the checks say how they differ.
    pub fn choose(&self, mut candidates: Vec<Candidate>, findings: &mut Findings) -> Choice {
        candidates.sort_by(|a, b| a.key().cmp(&b.key()));
        candidates.dedup_by(|a, b| a.key() == b.key());
        let mut meant = Vec::new();
        for of_one in candidates.chunk_by(|a, b| a.replacement == b.replacement) {
            meant.extend(closest_in_each_release(of_one));
        }
        self.leave_out_those_of_others(&mut meant);

        let mut choice = Choice::default();
        for of_one in meant.chunk_by(|a, b| a.replacement == b.replacement) {
            let any_suits = of_one.iter().any(Candidate::suits);
            for in_release in of_one.chunk_by(|a, b| a.release == b.release) {
                if let Some(finding) = self.ambiguity(in_release) {
                    findings.add(finding);
                    break;
                }
                for candidate in in_release {
                    match candidate.suits() || !any_suits {
                        true => choice.replaced.push(candidate.clone()),
                        false => choice.with_other_parameters.push(candidate.clone()),
                    }
                }
            }
        }
        self.report_shared_originals(&choice.replaced, findings);
        choice
    }

    /// A kernel that only happens to have an original's C++ name yields to one that has its symbol,
    /// or that names it.
    fn leave_out_those_of_others(&self, meant: &mut Vec<Candidate>) {
        let is_stated = |candidate: &Candidate| {
            let declaration = self.all[candidate.replacement].declaration;
            candidate.closeness == Closeness::Exact || declaration.original.is_some()
        };
        let stated = meant.iter().filter(|it| is_stated(it) && it.suits());
        let stated: HashSet<String> = stated.map(|it| it.symbol.clone()).collect();
        meant.retain(|candidate| is_stated(candidate) || !stated.contains(&candidate.symbol));
    }

    fn ambiguity(&self, in_release: &[Candidate]) -> Option<Finding> {
        let replacement = &self.all[in_release[0].replacement];
        let name = replacement.name();
        // A mangled name spells out parameters, so it cannot mean an overload with others.
        let is_mangled = demangle(name).is_some();
        let possible = in_release.iter().filter(|it| it.fits || !is_mangled);
        let possible = Vec::from_iter(possible.map(|it| readable(&it.symbol)));
        if possible.len() < 2 {
            return None;
        }
        let message = format!(
            "the original of `{}` could be {} kernels of one release",
            replacement.declaration.name,
            possible.len()
        );
        let fix = match replacement.declaration.is_family() {
            true => "declare that member by itself, and set `original` to one of them",
            false => "set `original` to one of them",
        };
        let finding = Finding::new(Code::AmbiguousSymbol, replacement.span(), message);
        Some(
            finding
                .found(format!("these:\n{}", first_lines(&possible)))
                .fix(fix),
        )
    }

    /// A program could find only one of two replacements.
    fn report_shared_originals(&self, chosen: &[Candidate], findings: &mut Findings) {
        let mut owners = HashMap::new();
        let mut reported = HashSet::new();
        for candidate in chosen.iter().filter(|it| it.suits()) {
            let own = &self.all[candidate.replacement];
            let first = *owners.entry(&candidate.symbol).or_insert(own);
            if first.symbol != own.symbol && reported.insert(candidate.replacement) {
                let message = format!(
                    "`{}` and `{}` both replace `{}`",
                    first.declaration.name,
                    own.declaration.name,
                    readable(&candidate.symbol)
                );
                let fix = "give each an `original` of its own, or take `replaces` from one";
                findings.add(Finding::new(Code::ConflictingKeys, own.span(), message).fix(fix));
            }
        }
    }

    /// Writes into `library`, which has the kernels of `choice`, what replaces each and what is left.
    pub fn note_in(&self, library: &mut Library, choice: &Choice) {
        self.note_originals(library, &choice.replaced);
        let names: HashSet<&str> = self.all.iter().map(Replacement::name).collect();
        for release in &mut library.releases {
            release
                .not_replaced
                .retain(|name, _| names.contains(&**name));
        }
        for candidate in &choice.with_other_parameters {
            let name = self.all[candidate.replacement].name().to_owned();
            let not_replaced = &mut library.releases[candidate.release].not_replaced;
            not_replaced.insert(name, candidate.symbol.clone());
        }
        // Another overload may be replaced, or another entry may have the same name for its original.
        for candidate in &choice.replaced {
            let name = self.all[candidate.replacement].name();
            library.releases[candidate.release]
                .not_replaced
                .remove(name);
        }
    }

    fn note_originals(&self, library: &mut Library, replaced: &[Candidate]) {
        let mut originals = BTreeMap::<_, BTreeSet<String>>::new();
        for candidate in replaced {
            let symbols = originals.entry(candidate.replacement).or_default();
            symbols.insert(candidate.symbol.clone());
        }
        library.originals.clear();
        for original in library.kernels.values_mut() {
            original.types.clear();
        }
        for (index, symbols) in originals {
            let replacement = &self.all[index];
            // One symbol has one list of types, so those need no check.
            for symbol in symbols.iter().filter(|it| *it != replacement.symbol) {
                if let Some(original) = library.kernels.get_mut(symbol) {
                    original.types = named_types(symbol, &original.args);
                }
            }
            if !symbols.iter().eq([replacement.name()]) {
                let by_name = library.originals.entry(replacement.symbol.to_owned());
                let name = replacement.name().to_owned();
                by_name.or_default().insert(name, symbols);
            }
        }
    }
}

impl Candidate {
    fn key(&self) -> (usize, usize, &str) {
        (self.replacement, self.release, &self.symbol)
    }

    /// A kernel that is named by its very symbol is meant whatever it takes, and the checks judge it.
    fn suits(&self) -> bool {
        self.fits || self.closeness == Closeness::Exact
    }
}

/// Of one replacement's candidates, those that its name means. A name that is whole in one release
/// does not pass to a kernel of some other namespace in the next.
fn closest_in_each_release(candidates: &[Candidate]) -> Vec<Candidate> {
    let is_partial = |candidate: &Candidate| candidate.closeness == Closeness::Partial;
    let is_whole_anywhere = !candidates.iter().all(is_partial);
    let mut meant = Vec::new();
    for in_release in candidates.chunk_by(|a, b| a.release == b.release) {
        let closest = in_release.iter().map(|it| it.closeness).max();
        let of_closest = in_release.iter().filter(|it| Some(it.closeness) == closest);
        meant.extend(of_closest.cloned());
    }
    meant.retain(|candidate| !(is_whole_anywhere && is_partial(candidate)));
    meant
}

/// `symbol` as its source has it.
pub(super) fn readable(symbol: &str) -> String {
    demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}
