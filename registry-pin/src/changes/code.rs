//! How the code of one kernel differs, target by target.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::{self, Display};

use super::{Change, ChangeKind, Detail, joined};
use registry_audit::finding::distinct;
use registry_model::assumption::Assumption;
use registry_model::code::{Entry, Object};
use registry_model::digest::Sha256;
use registry_model::layout::Slot;
use registry_model::lock::Use;
use registry_model::target::{TargetId, best_for};
use registry_model::text::printable;
use registry_model::triton::TritonNeeds;
use registry_model::wording::counted;

/// What a piece of a kernel's code is chosen by.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    /// The manifest's variant; `None` for plain code.
    pub variant: Option<String>,
    /// The symbol, if the kernel is a family.
    pub member: Option<String>,
    /// A target ID, or that of [`Site::of_ptx`] or [`Site::of_cubin`].
    pub target: String,
}

/// A kernel's code in one object or PTX module.
#[derive(Debug, Clone, PartialEq)]
pub struct Code {
    /// The file that holds it, unless only one file is compared.
    pub file: Option<String>,
    /// The digest of the code, or of its whole object.
    pub digest: Sha256,
    /// The kernel's entry and then those of its phases, each with its wave size if that is known.
    /// PTX has none.
    pub entries: Vec<(Entry, Option<u32>)>,
}

/// Something that bounds a launch, and its value in words.
#[derive(PartialEq, Eq, Hash)]
struct Limit {
    name: String,
    value: String,
}

/// How the limits of both sides are put in words.
#[derive(Clone, Copy)]
struct View<'a> {
    /// This is false if a lock of format 1 lacks the wave sizes of one side.
    with_waves: bool,
    /// The layout, for the names of the arguments.
    slots: &'a [Slot],
}

pub(super) type BySite = BTreeMap<Site, Vec<Code>>;

impl Site {
    /// That of plain code for an AMD target.
    pub fn of_target(target: TargetId) -> Self {
        Self::plain(target.to_string())
    }

    /// That of PTX for a compute capability such as 90.
    pub fn of_ptx(sm: u32) -> Self {
        Self::plain(format!("sm_{sm}"))
    }

    /// That of a cubin for a compute capability.
    pub fn of_cubin(sm: u32) -> Self {
        Self::plain(format!("sm_{sm} cubin"))
    }

    fn plain(target: String) -> Self {
        Self {
            target,
            ..Self::default()
        }
    }

    /// The compute capability, if it is a site of PTX.
    pub(super) fn ptx_sm(&self) -> Option<u32> {
        self.target.strip_prefix("sm_")?.parse().ok()
    }
}

impl Code {
    pub(super) fn pinned(object: &Object, used: &Use) -> Self {
        Self {
            file: Some(object.path.clone()),
            digest: object.sha256,
            entries: vec![(used.entry.clone(), used.wave_size)],
        }
    }

    pub(super) fn add_phase(&mut self, phase: &Use) {
        self.entries.push((phase.entry.clone(), phase.wave_size));
    }

    fn limits(&self, view: View<'_>) -> Vec<Limit> {
        let mut limits = Vec::new();
        let mut phases = Vec::new();
        for (index, (entry, wave_size)) in self.entries.iter().enumerate() {
            let mut owner = String::new();
            if index > 0 {
                owner = format!(" of `{}`", entry.symbol);
                phases.push(format!("`{}`", entry.symbol));
            }
            for (name, value) in limits_of(entry, *wave_size, view) {
                let name = format!("{name}{owner}");
                limits.push(Limit { name, value });
            }
        }
        limits.push(Limit {
            name: "phases".to_owned(),
            value: if phases.is_empty() {
                "none".to_owned()
            } else {
                phases.join(" and ")
            },
        });
        limits
    }
}

/// The code of `one` that `other` lacks: in the same file, or in any if that file is gone.
fn not_among<'a>(one: &'a [Code], other: &[Code], view: View<'_>) -> Vec<&'a Code> {
    let files: HashSet<_> = other.iter().map(|code| &code.file).collect();
    let mut holders: HashMap<_, HashSet<_>> = HashMap::new();
    for code in other {
        let identity = (code.digest, code.limits(view));
        holders.entry(identity).or_default().insert(&code.file);
    }
    let is_among = |code: &Code| match holders.get(&(code.digest, code.limits(view))) {
        Some(holders) => holders.contains(&code.file) || !files.contains(&code.file),
        None => false,
    };
    one.iter().filter(|code| !is_among(code)).collect()
}

fn limits_of(entry: &Entry, wave_size: Option<u32>, view: View<'_>) -> Vec<(&'static str, String)> {
    let mut limits = Vec::new();
    // A lock that lacks the wave size does not know of dynamic LDS either.
    if view.with_waves
        && let Some(wave_size) = wave_size
    {
        limits.push(("wave size", wave_size.to_string()));
        limits.push(("dynamic LDS", use_in_words(entry.uses_dynamic_lds)));
    }
    limits.push(("grid barrier", use_in_words(entry.uses_grid_barrier)));
    limits.push(("LDS", counted(entry.lds_size.into(), "byte")));
    limits.push((
        "block limit",
        counted(entry.max_block_size.into(), "thread"),
    ));
    let required_block = match entry.required_block {
        Some(block) => format!("{block:?}"),
        None => "none".to_owned(),
    };
    limits.push(("required block", required_block));
    limits.push(("Triton's launch", needs_in_words(entry.triton.as_ref())));
    if entry.triton.is_some() {
        let assumes = assumptions_in_words(entry.assumes.as_deref(), view.slots);
        limits.push(("assumptions", assumes));
    }
    limits
}

fn use_in_words(is_used: bool) -> String {
    if is_used { "used" } else { "not seen" }.to_owned()
}

/// As in `` `aligned(x, 16)` and `n % 16 == 0` ``.
fn assumptions_in_words(assumptions: Option<&[Assumption]>, slots: &[Slot]) -> String {
    let condition = |Assumption { arg, is }: &Assumption| {
        let name = slots.get(*arg).and_then(|slot| slot.name.clone());
        let name = name.unwrap_or_else(|| format!("arg{arg}"));
        format!("`{}`", is.condition_on(&printable(&name)))
    };
    match assumptions {
        None => "unknown".to_owned(),
        Some([]) => "none".to_owned(),
        Some(all) => joined(all.iter().map(condition), " and "),
    }
}

/// As in `with 8192 bytes of dynamic LDS and 64 bytes of global_scratch`.
fn needs_in_words(needs: Option<&TritonNeeds>) -> String {
    let Some(needs) = needs else {
        return "unknown".to_owned();
    };
    let mut text = format!("with {} bytes of dynamic LDS", needs.dynamic_lds);
    for scratch in needs.scratch() {
        text += &format!(" and {} bytes of {}", scratch.size, scratch.name);
    }
    if needs.cooperative {
        text += " (cooperative)";
    }
    text
}

/// The old and the new values of the limits that both sides know, and that differ.
fn differing_limits(old: &[&Code], new: &[&Code], view: View<'_>) -> Option<(String, String)> {
    let mut names = Vec::new();
    let mut values: HashMap<String, [BTreeSet<String>; 2]> = HashMap::new();
    for (side, all) in [old, new].into_iter().enumerate() {
        for Limit { name, value } in all.iter().flat_map(|code| code.limits(view)) {
            names.push(name.clone());
            values.entry(name).or_default()[side].insert(value);
        }
    }
    let (mut was, mut now) = (Vec::new(), Vec::new());
    for name in distinct(names) {
        let [old, new] = &values[&name];
        if !old.is_empty() && !new.is_empty() && old != new {
            was.push(format!("{name} {}", joined(old, " or ")));
            now.push(format!("{name} {}", joined(new, " or ")));
        }
    }
    (!was.is_empty()).then(|| (was.join(", "), now.join(", ")))
}

/// What became of the code at `site` of the kernel `name`, whose layout is `slots`.
pub(super) fn change_at(
    site: &Site,
    old: &BySite,
    new: &BySite,
    name: &str,
    slots: &[Slot],
) -> Option<Change> {
    let mut change = match (old.get(site), new.get(site)) {
        (Some(old), Some(new)) => replacement(site, old, new, name, slots)?,
        (Some(old), None) => Change {
            files: files(old),
            old: Some(digests_label(old)),
            detail: what_serves_instead(site, new),
            ..Change::new(ChangeKind::TargetRemoved, name)
        },
        (None, Some(new)) => Change {
            files: files(new),
            new: Some(digests_label(new)),
            ..Change::new(ChangeKind::TargetAdded, name)
        },
        (None, None) => return None,
    };
    change.sites.push(site.clone());
    Some(change)
}

fn replacement(
    site: &Site,
    old: &[Code],
    new: &[Code],
    name: &str,
    slots: &[Slot],
) -> Option<Change> {
    if old == new {
        return None;
    }
    let mut entries = old.iter().chain(new).flat_map(|code| &code.entries);
    let with_waves = entries.all(|(_, wave_size)| wave_size.is_some());
    let view = View { with_waves, slots };
    let mut lost = not_among(old, new, view);
    let mut gained = not_among(new, old, view);
    let touched = if gained.is_empty() { &lost } else { &gained };
    if touched.is_empty() {
        return None;
    }
    let mut change = Change::new(ChangeKind::CodeChanged, name);
    change.files = files(touched.iter().copied());
    if lost.is_empty() || gained.is_empty() {
        // One of several copies came or went, so there is no pair to compare.
        lost = old.iter().collect();
        gained = new.iter().collect();
    }
    if let Some((was, now)) = differing_limits(&lost, &gained, view) {
        change.kind = ChangeKind::LimitsChanged;
        change.old = Some(was);
        change.new = Some(now);
        return Some(change);
    }
    change.old = Some(digests_label(old));
    change.new = Some(digests_label(new));
    if !with_waves && !has_only_waves_of_64(site) {
        change.detail = Detail::UnknownWaveSize;
    }
    Some(change)
}

fn has_only_waves_of_64(site: &Site) -> bool {
    let target = site.target.parse::<TargetId>();
    target.is_ok_and(|target| target.processor().is_known() && target.wave_size() == 64)
}

/// A launch falls back to no other variant or member, so only code of the same ones counts.
fn what_serves_instead(removed: &Site, new: &BySite) -> Detail {
    let Ok(target) = removed.target.parse::<TargetId>() else {
        return Detail::None;
    };
    let first = Site {
        target: String::new(),
        ..removed.clone()
    };
    let mut left: Vec<TargetId> = Vec::new();
    for (site, _) in new.range(first..) {
        if site.variant != removed.variant || site.member != removed.member {
            break;
        }
        left.extend(site.target.parse::<TargetId>());
    }
    let mut serving = Vec::new();
    let mut serves_all = true;
    for gpu in target.settings() {
        match best_for(&gpu, &left, |code| **code).map(TargetId::to_string) {
            Some(code) if serving.contains(&code) => {}
            Some(code) => serving.push(code),
            None => serves_all = false,
        }
    }
    if serving.is_empty() {
        Detail::Unserved
    } else if serves_all {
        Detail::Served(serving)
    } else {
        Detail::PartlyServed(serving)
    }
}

pub(super) fn files<'a>(all: impl IntoIterator<Item = &'a Code>) -> Vec<String> {
    let files: BTreeSet<&String> = all.into_iter().flat_map(|code| &code.file).collect();
    files.into_iter().cloned().collect()
}

fn digests_label(all: &[Code]) -> String {
    let digests: BTreeSet<Sha256> = all.iter().map(|code| code.digest).collect();
    format!("SHA-256 {}", joined(digests, " or "))
}

/// As in `gfx1201, variant fp8, enc0`.
impl Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.target)?;
        if let Some(variant) = &self.variant {
            write!(f, ", variant {variant}")?;
        }
        if let Some(member) = &self.member {
            write!(f, ", {member}")?;
        }
        Ok(())
    }
}
