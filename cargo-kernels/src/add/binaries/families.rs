//! Decides which builds share an entry: a folder's many kernels of one signature become a family.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use registry_model::layout::Slot;
use registry_model::types::{Evidence, Source};

use super::builds::{Build, place_for_any_target};
use super::tree::Tree;
use crate::add::edit::Written;
use crate::add::signature::Signature;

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
    has_rivals: bool,
}

/// `earlier` are the entries that are renewed. A symbol keeps its entry, so that code which calls it
/// still compiles.
pub fn group<'a>(builds: Vec<Build<'a>>, tree: &Tree, earlier: &'a [Written]) -> Vec<Group<'a>> {
    let mut entries = HashMap::<&str, Vec<&Written>>::new();
    for entry in earlier.iter().rev() {
        for symbol in &entry.symbols {
            entries.entry(symbol).or_default().push(entry);
        }
    }
    let mut groups = Vec::new();
    let mut numbers = HashMap::new();
    let mut kinds = BTreeMap::<usize, Vec<(Build<'a>, Option<&str>)>>::new();
    for build in builds {
        let entry = entries.get_mut(build.symbol).and_then(Vec::pop);
        let key = entry.map(|entry| entry.key.as_str());
        let was_single = entry.is_some_and(|entry| !entry.is_family);
        if was_single || !can_be_a_member(&build, tree) {
            groups.push(Group::single(build, key.filter(|_| was_single)));
        } else {
            let next = numbers.len();
            let number = *numbers.entry(Kind::of(&build, tree)).or_insert(next);
            kinds.entry(number).or_default().push((build, key));
        }
    }
    for alike in kinds.into_values() {
        add_groups(alike, &mut groups);
    }
    groups
}

/// A family's `objects` serve all its members, so they must not hold the rivals of any.
fn can_be_a_member(build: &Build<'_>, tree: &Tree) -> bool {
    let mut objects = build.code.iter().map(|code| tree.object_of(code));
    // Each of Triton's kernels has names and types of its own, which one `args` would lose.
    tree.is_folder
        && tree.triton_of(build.code[0]).is_none()
        && (!build.has_rivals || objects.all(|object| object.kernel_count == 1))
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
    fn of(build: &Build<'_>, tree: &Tree) -> Self {
        let first = build.code[0];
        let mut of_the_source = first.evidence.clone();
        of_the_source.retain(|evidence| evidence.source != Source::MachineCode);
        Self {
            folder: folder_of(build, tree),
            slots: first.slots.clone(),
            padding: build.padding(),
            args: Signature::new(&first.slots, &of_the_source, build.padding()).args,
            has_rivals: build.has_rivals,
        }
    }
}

/// The folder of the build's first file, with `*` where that names a target.
pub fn folder_of(build: &Build<'_>, tree: &Tree) -> String {
    let first = build.code[0];
    let depth = tree.files[tree.object_of(first).file].name.matches('/');
    let place = place_for_any_target(first, tree);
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

    /// The `args` that suit all its code.
    pub fn signature(&self, tree: &Tree) -> Signature {
        let evidence: BTreeSet<&Evidence> = self.builds.iter().flat_map(Build::evidence).collect();
        let evidence: Vec<Evidence> = evidence.into_iter().cloned().collect();
        let first = self.first();
        let triton = Vec::from_iter(first.code.iter().filter_map(|code| tree.triton_of(code)));
        if !triton.is_empty() {
            return Signature::of_triton(&first.code[0].slots, &evidence, &triton);
        }
        Signature::new(&first.code[0].slots, &evidence, first.padding())
    }
}
