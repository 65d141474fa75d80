//! Decides which builds share an entry: a folder's many kernels of one signature become a family.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use registry_model::layout::Slot;
use registry_model::types::{Evidence, Source};

use super::builds::Build;
use super::signature::{Signature, declarations};
use super::upgrade::Followed;
use crate::add::edit::Entry;

/// With fewer members, a launch function for each is worth more than a short manifest.
const SMALLEST_FAMILY: usize = 8;

/// What one entry of the manifest is to have.
pub struct Group<'a> {
    /// There is one, unless it is a family.
    pub builds: Vec<Build<'a>>,
    pub is_family: bool,
    /// The key of the entry that it renews.
    pub earlier_key: Option<&'a str>,
}

/// What the members of a family have in common.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    folder: String,
    slots: Vec<Slot>,
    padding: Vec<String>,
    /// The types that their source has. Machine code has no say, as it shows only what is used.
    args: Vec<String>,
    needs_own_objects: bool,
}

/// `earlier` are the entries that are renewed. A kernel keeps its entry, so that code which calls it
/// still compiles.
pub fn group<'a>(
    builds: Vec<Build<'a>>,
    is_folder: bool,
    earlier: &'a [Entry],
    followed: &Followed<'a>,
) -> Vec<Group<'a>> {
    let mut entries = HashMap::<&str, Vec<&Entry>>::new();
    for entry in earlier.iter().rev() {
        for symbol in &entry.symbols {
            entries.entry(followed.now(symbol)).or_default().push(entry);
        }
    }
    let mut groups = Vec::new();
    let mut numbers = HashMap::new();
    let mut kinds = BTreeMap::<usize, Vec<(Build<'a>, Option<&str>)>>::new();
    for build in builds {
        let entry = entries.get_mut(build.symbol).and_then(Vec::pop);
        let key = entry.map(|entry| entry.key.as_str());
        let was_single = entry.is_some_and(|entry| !entry.is_family);
        if was_single || !is_folder || !can_be_a_member(&build) {
            groups.push(Group::single(build, key.filter(|_| was_single)));
        } else {
            let next = numbers.len();
            let number = *numbers.entry(Kind::of(&build)).or_insert(next);
            kinds.entry(number).or_default().push((build, key));
        }
    }
    for alike in kinds.into_values() {
        add_groups(alike, &mut groups);
    }
    groups
}

/// A family's `objects` serve all its members, so they must not hold another build of any.
fn can_be_a_member(build: &Build<'_>) -> bool {
    let has_its_objects = build.code.iter().all(|it| it.object.kernel_count == 1);
    // Each of Triton's kernels has names and types of its own, which one `args` would lose.
    build.code[0].triton.is_none() && (has_its_objects || !build.needs_own_objects)
}

/// Groups builds of one [`Kind`], each of which comes with the key of its earlier family.
fn add_groups<'a>(alike: Vec<(Build<'a>, Option<&'a str>)>, groups: &mut Vec<Group<'a>>) {
    let mut counts = HashMap::<&str, usize>::new();
    for (build, _) in &alike {
        *counts.entry(build.symbol).or_default() += 1;
    }
    let first_key = alike.iter().find_map(|&(_, key)| key);
    let mut families = BTreeMap::<Option<&str>, Vec<Build<'a>>>::new();
    for (build, key) in alike {
        if counts[build.symbol] > 1 {
            groups.push(Group::single(build, None));
        } else {
            families.entry(key.or(first_key)).or_default().push(build);
        }
    }
    for (earlier_key, builds) in families {
        if earlier_key.is_some() || builds.len() >= SMALLEST_FAMILY {
            groups.push(Group {
                builds,
                is_family: true,
                earlier_key,
            });
        } else {
            groups.extend(builds.into_iter().map(|it| Group::single(it, None)));
        }
    }
}

impl Kind {
    fn of(build: &Build<'_>) -> Self {
        let first = build.code[0];
        let mut of_the_source = Signature {
            slots: &first.slots,
            evidence: first.evidence.clone(),
            skip_args: build.padding(),
            ..Signature::default()
        };
        of_the_source
            .evidence
            .retain(|it| it.source != Source::MachineCode);
        Self {
            folder: folder_of(build),
            slots: first.slots.clone(),
            padding: build.padding(),
            args: declarations(&of_the_source.richest_args()),
            needs_own_objects: build.needs_own_objects,
        }
    }
}

/// The folder of the build's first file, with `*` where that names a target.
pub fn folder_of(build: &Build<'_>) -> String {
    let object = &build.code[0].object;
    let depth = object.file.name.matches('/');
    let place = object.place_for_any_target();
    let folders: Vec<&str> = place.split('/').take(depth.count()).collect();
    folders.join("/")
}

impl<'a> Group<'a> {
    fn single(build: Build<'a>, earlier_key: Option<&'a str>) -> Self {
        Self {
            builds: vec![build],
            is_family: false,
            earlier_key,
        }
    }

    pub fn first(&self) -> &Build<'a> {
        &self.builds[0]
    }

    pub fn signature(&self) -> Signature<'a> {
        let code = self
            .builds
            .iter()
            .flat_map(|build| build.code.iter().copied());
        let evidence: BTreeSet<&Evidence> = code.clone().flat_map(|it| &it.evidence).collect();
        Signature {
            slots: &self.first().code[0].slots,
            evidence: evidence.into_iter().cloned().collect(),
            skip_args: self.first().padding(),
            triton: code.clone().filter_map(|it| it.triton).collect(),
            ttir: code.map(|it| &it.ttir_parameters[..]).collect(),
        }
    }
}
