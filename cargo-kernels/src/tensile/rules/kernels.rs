//! From each master and Mapping to its shards, and from those to their kernels.

use std::collections::{BTreeMap, BTreeSet};

use super::Rules;
use crate::output::{count, list};
use crate::tensile::checks::{pass_if, some_of};
use crate::tensile::folder::{Content, LibraryFile, Needs, Users};
use crate::tensile::layout::LibraryLayout;
use crate::tensile::name::{Arch, HELPERS, Role};

/// Who refers to a shard.
struct ShardUse<'a> {
    /// The first file that names the shard.
    named_by: &'a str,
    /// The processors that load the shard.
    processors: BTreeSet<&'a str>,
}

/// The shards that the masters and Mappings of a folder name.
#[derive(Default)]
struct NamedShards<'a>(BTreeMap<&'a str, ShardUse<'a>>);

impl<'a> NamedShards<'a> {
    fn add(&mut self, shard: &'a str, named_by: &'a str, processor: Option<&'a str>) {
        let first_use = ShardUse {
            named_by,
            processors: BTreeSet::new(),
        };
        let shard_use = self.0.entry(shard).or_insert(first_use);
        shard_use.processors.extend(processor);
    }
}

impl<'a> Rules<'a> {
    /// Checks that all that the indexes refer to exists, and returns the GPUs that have a master.
    pub(super) fn indexes_are_served(&mut self) -> BTreeSet<Arch> {
        let mut shards = NamedShards::default();
        let mut processors = BTreeSet::new();
        for (file_name, master) in self.folder.with_role(Role::Master) {
            let own_processors = self.processors_of_master(master);
            self.master_is_served(file_name, master, &own_processors, &mut shards);
            processors.extend(own_processors);
        }
        self.add_shards_of_mappings(&mut shards);
        for (shard, shard_use) in shards.0 {
            self.shard_is_served(shard, shard_use.named_by, &shard_use.processors);
        }
        self.operations_are_served(&processors);

        let mut devices = BTreeSet::new();
        for processor in processors {
            devices.extend(self.devices_of(processor));
        }
        if self.needs_helpers() {
            for device in &devices {
                self.helpers_exist(device);
            }
        }
        devices
    }

    /// Checks the kernels that a master names itself, and adds the shards that it names.
    fn master_is_served(
        &mut self,
        file_name: &'a str,
        master: &'a LibraryFile,
        processors: &BTreeSet<&'a str>,
        shards: &mut NamedShards<'a>,
    ) {
        let Some(index) = master.index() else {
            return;
        };
        for &processor in processors {
            let mut kernels = BTreeSet::new();
            for needs in &index.needs {
                if !applies_to(needs, master, processor) {
                    continue;
                }
                kernels.extend(&needs.kernels);
                for shard in &needs.shards {
                    shards.add(shard, file_name, Some(processor));
                }
            }
            let stem = format!("TensileLibrary_{processor}");
            self.kernels_exist(file_name, &stem, processor, &kernels);
        }
        if master.name.arch.is_none() {
            let unpicked = index
                .needs
                .iter()
                .filter(|needs| needs.by == Users::Unknown);
            let kernels = unpicked.flat_map(|needs| &needs.kernels).collect();
            self.kernels_exist_anywhere(file_name, kernels);
        }
    }

    fn add_shards_of_mappings(&self, shards: &mut NamedShards<'a>) {
        for (file_name, mapping) in self.folder.with_role(Role::Mapping) {
            let Ok(Content::Mapping(names)) = &mapping.content else {
                continue;
            };
            for shard in names {
                let found = self.folder.index_named(shard);
                let processor = found.and_then(|(_, file)| file.name.processor());
                shards.add(shard, file_name, processor.or(mapping.name.processor()));
            }
        }
    }

    /// A master for all processors serves those that its tree names, and through its fallback any
    /// other that has code.
    fn processors_of_master(&self, master: &'a LibraryFile) -> BTreeSet<&'a str> {
        if let Some(processor) = master.name.processor() {
            return [processor].into();
        }
        let mut processors = BTreeSet::new();
        let with_code = self.folder.processors_with(Role::Object);
        let Some(index) = master.index() else {
            return with_code;
        };
        for needs in &index.needs {
            if let Users::Processors(named) = &needs.by {
                processors.extend(named.iter().map(String::as_str));
            }
        }
        if processors.is_empty() || index.needs.iter().any(|needs| needs.by == Users::All) {
            processors.extend(with_code);
        }
        processors
    }

    /// Each xnack setting that some object was built for, or else the bare processor.
    fn devices_of(&self, processor: &str) -> BTreeSet<Arch> {
        let mut settings = BTreeSet::new();
        for (_, file) in self.folder.with_role(Role::Object) {
            if let Some(arch) = &file.name.arch
                && arch.processor == processor
                && !arch.xnack.is_empty()
            {
                settings.insert(arch.clone());
            }
        }
        if settings.is_empty() {
            [Arch::any_xnack(processor)].into()
        } else {
            settings
        }
    }

    fn shard_is_served(&mut self, shard: &str, named_by: &str, processors: &BTreeSet<&str>) {
        let found = self.folder.index_named(shard);
        let file_name = found.map_or_else(|| format!("{shard}.dat"), |(name, _)| name.clone());
        self.exists(
            "shard",
            &file_name,
            &format!("{named_by} names it"),
            found.is_some(),
        );
        let Some(index) = found.and_then(|(_, file)| file.index()) else {
            return;
        };
        let kernels = index
            .needs
            .iter()
            .flat_map(|needs| &needs.kernels)
            .collect();
        for processor in processors {
            self.kernels_exist(&file_name, shard, processor, &kernels);
        }
    }

    /// The kernels of the index `index` lie in objects named after `stem`, or among the helpers.
    fn kernels_exist(
        &mut self,
        index: &str,
        stem: &str,
        processor: &str,
        kernels: &BTreeSet<&String>,
    ) {
        if kernels.is_empty() {
            return;
        }
        for device in self.devices_of(processor) {
            self.kernels_exist_for(&device, index, stem, kernels);
        }
    }

    fn kernels_exist_for(
        &mut self,
        device: &Arch,
        index: &str,
        stem: &str,
        kernels: &BTreeSet<&String>,
    ) {
        let processor = &device.processor;
        let mut files = self.objects_for(device, stem);
        // A fallback shard is shared, and its objects add the processor to its name.
        files.extend(self.objects_for(device, &format!("{stem}_{processor}")));
        let has_own_objects = !files.is_empty();
        let helpers = self.objects_for(device, &format!("{HELPERS}{processor}"));
        files.extend(&helpers);

        let lost = missing(kernels, &files, Some(device));
        let names = list(files.iter().map(|(name, _)| name));
        let mut place = format!("for {} in {names}", device.id());
        if !lost.is_empty() {
            // Other rules report lost helpers and unusable files, which may hold these kernels.
            let helpers_are_lost = helpers.is_empty() && self.needs_helpers();
            if helpers_are_lost || !files.iter().all(|(_, file)| is_usable(file)) {
                return;
            }
            let usual = usual_object_names(stem, device);
            if !has_own_objects {
                let because = format!("{index} has kernels for {}", device.id());
                self.exists("object", &usual[0], &because, false);
                return;
            }
            // rocBLAS 6 splits a shard's kernels between both names, and no index says how.
            let absent = usual
                .iter()
                .find(|&name| !self.folder.files.contains_key(name));
            if let Some(absent) = absent
                && self.layout == Some(LibraryLayout::Lazy)
            {
                place += &format!(", or in {absent}, which does not exist");
            }
        }
        self.report_kernels(index, kernels.len(), &place, &lost);
    }

    fn kernels_exist_anywhere(&mut self, index: &str, kernels: BTreeSet<&String>) {
        let files: Vec<_> = self.folder.with_role(Role::Object).collect();
        // After a failure, the object that has them may be the one that is lost.
        if !kernels.is_empty() && self.checks.passed() {
            let lost = missing(&kernels, &files, None);
            self.report_kernels(
                index,
                kernels.len(),
                "that no GPU picks, in any object",
                &lost,
            );
        }
    }

    fn report_kernels(&mut self, index: &str, total: usize, place: &str, lost: &[&String]) {
        let observed = if lost.is_empty() {
            "all".into()
        } else {
            format!("no {}", some_of(lost))
        };
        let expected = format!("its {} {place}", count(total, "kernel"));
        self.add(
            "kernel",
            index,
            &expected,
            pass_if(lost.is_empty(), &observed),
        );
    }

    /// The object files with this stem that `device` would load.
    fn objects_for(&self, device: &Arch, stem: &str) -> Vec<(&'a String, &'a LibraryFile)> {
        let mut files = Vec::new();
        for (name, file) in self.folder.files.range(stem.to_owned()..) {
            if !name.starts_with(stem) {
                break;
            }
            let arch = file.name.arch.as_ref();
            let is_loaded = arch.is_none_or(|arch| arch.covers(device));
            if file.name.role == Role::Object && file.name.stem == stem && is_loaded {
                files.push((name, file));
            }
        }
        files
    }

    /// No index lists the helper kernels, which scale by beta and convert results. Every flat
    /// library has them; of folders per architecture we only know that they must agree.
    fn needs_helpers(&self) -> bool {
        let mut names = self.all.iter().flat_map(|folder| folder.files.keys());
        !self.folder.is_per_architecture() || names.any(|name| name.starts_with(HELPERS))
    }

    fn helpers_exist(&mut self, device: &Arch) {
        let stem = format!("{HELPERS}{}", device.processor);
        let found = !self.objects_for(device, &stem).is_empty();
        let because = format!("it has the helper kernels for {}", device.id());
        self.exists(
            "object",
            &format!("{stem}{}.hsaco", device.xnack),
            &because,
            found,
        );
    }

    /// The list is shared by all processors, so only those with a master count.
    fn operations_are_served(&mut self, processors: &BTreeSet<&str>) {
        for (list_name, file) in self.folder.with_role(Role::Operations) {
            let Ok(Content::Operations(objects)) = &file.content else {
                continue;
            };
            for ((processor, object), kernels) in objects {
                if !processors.contains(processor.as_str()) {
                    continue;
                }
                let found = self.folder.files.get_key_value(object);
                self.exists(
                    "object",
                    object,
                    &format!("{list_name} names it"),
                    found.is_some(),
                );
                if let Some(found) = found.filter(|(_, file)| file.content.is_ok()) {
                    let lost = missing(&kernels.iter().collect(), &[found], None);
                    self.report_kernels(list_name, kernels.len(), &format!("in {object}"), &lost);
                }
            }
        }
    }
}

/// Whether `processor`, which loads `master`, needs this part of it.
fn applies_to(needs: &Needs, master: &LibraryFile, processor: &str) -> bool {
    // A master that is named after one processor is all for that processor.
    if master.name.arch.is_some() {
        return true;
    }
    match &needs.by {
        Users::All => true,
        Users::Processors(users) => users.iter().any(|user| user == processor),
        Users::Unknown => false,
    }
}

/// Whether an object file decodes, and has code for any architecture that it is named after.
fn is_usable(file: &LibraryFile) -> bool {
    let objects = file.objects();
    match &file.name.arch {
        Some(arch) => objects.iter().any(|object| arch.runs(object.target)),
        None => !objects.is_empty(),
    }
}

/// The two names that releases give to the objects of the index `stem`, the likelier one first.
fn usual_object_names(stem: &str, device: &Arch) -> [String; 2] {
    let Arch { processor, xnack } = device;
    if Arch::at_end_of(stem).is_some() {
        [format!("{stem}.co"), format!("{stem}{xnack}.hsaco")]
    } else {
        [
            format!("{stem}_{processor}{xnack}.hsaco"),
            format!("{stem}.co"),
        ]
    }
}

/// The kernels that no object in `files` has, counting only objects that run on `device`.
fn missing<'k>(
    kernels: &BTreeSet<&'k String>,
    files: &[(&String, &LibraryFile)],
    device: Option<&Arch>,
) -> Vec<&'k String> {
    let mut symbols = Vec::new();
    for (_, file) in files {
        for object in file.objects() {
            if device.is_none_or(|device| device.runs(object.target)) {
                symbols.push(&object.kernels);
            }
        }
    }
    let mut lost = Vec::new();
    for &kernel in kernels {
        if !symbols.iter().any(|names| names.contains(kernel.as_str())) {
            lost.push(kernel);
        }
    }
    lost
}
