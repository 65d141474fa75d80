//! From each master and Mapping to its shards, and from those to their kernels.

use std::collections::{BTreeMap, BTreeSet};

use super::Rules;
use crate::output::count;
use crate::tensile::checks::{list, some_of, verdict};
use crate::tensile::folder::{Content, File, Users};
use crate::tensile::layout::Layout;
use crate::tensile::name::{Arch, HELPERS, Role};

impl<'a> Rules<'a> {
    /// Returns the GPUs that have a master.
    pub(super) fn indexes_are_served(&mut self) -> BTreeSet<Arch> {
        // For each shard, the first file that names it, and the processors that load it.
        let mut shards = BTreeMap::<&str, (&str, BTreeSet<&str>)>::new();
        let mut processors = BTreeSet::new();
        for (file_name, file) in self.folder.with_role(Role::Master) {
            let needs = file.index().map_or(&[][..], |index| &index.needs);
            for processor in self.processors_of_master(file) {
                processors.insert(processor);
                let own = needs.iter().filter(|needs| match &needs.by {
                    Users::All => true,
                    Users::Processors(users) => {
                        file.name.arch.is_some() || users.iter().any(|user| user == processor)
                    }
                    Users::Unknown => file.name.arch.is_some(),
                });
                for shard in own.clone().flat_map(|needs| &needs.shards) {
                    shards
                        .entry(shard)
                        .or_insert((file_name, BTreeSet::new()))
                        .1
                        .insert(processor);
                }
                let kernels = own.flat_map(|needs| &needs.kernels).collect();
                let stem = format!("TensileLibrary_{processor}");
                self.kernels_exist(file_name, &stem, processor, &kernels);
            }
            if file.name.arch.is_none() {
                let unpicked = needs.iter().filter(|needs| needs.by == Users::Unknown);
                self.kernels_exist_anywhere(
                    file_name,
                    unpicked.flat_map(|it| &it.kernels).collect(),
                );
            }
        }
        for (file_name, file) in self.folder.with_role(Role::Mapping) {
            let Ok(Content::Mapping(names)) = &file.content else {
                continue;
            };
            for shard in names {
                let users = &mut shards
                    .entry(shard)
                    .or_insert((file_name, BTreeSet::new()))
                    .1;
                let by_name = self
                    .folder
                    .index_named(shard)
                    .and_then(|it| it.1.name.processor());
                users.extend(by_name.or(file.name.processor()));
            }
        }
        for (shard, (named_by, users)) in shards {
            self.shard_is_served(shard, named_by, &users);
        }
        self.operations_are_served(&processors);

        let devices: BTreeSet<_> = processors
            .iter()
            .flat_map(|it| self.devices_of(it))
            .collect();
        if self.needs_helpers() {
            devices.iter().for_each(|device| self.helpers_exist(device));
        }
        devices
    }

    /// A master for all processors serves those that its tree names, and through its fallback any
    /// other that has code.
    fn processors_of_master(&self, master: &'a File) -> BTreeSet<&'a str> {
        if let Some(processor) = master.name.processor() {
            return [processor].into();
        }
        let mut processors = BTreeSet::new();
        let with_code = self
            .folder
            .with_role(Role::Object)
            .filter_map(|it| it.1.name.processor());
        let Some(index) = master.index() else {
            return with_code.collect();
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
        let arches = self
            .folder
            .with_role(Role::Object)
            .filter_map(|it| it.1.name.arch.as_ref());
        let settings = arches.filter(|arch| arch.processor == processor && !arch.xnack.is_empty());
        let settings: BTreeSet<_> = settings.cloned().collect();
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
        // A fallback shard is shared, and its objects add the processor to its name.
        let shared_stem = format!("{stem}_{processor}");
        for device in self.devices_of(processor) {
            let own = [stem, &shared_stem]
                .map(|stem| self.objects_for(&device, stem))
                .concat();
            let helpers = self.objects_for(&device, &format!("{HELPERS}{processor}"));
            let files = [&own[..], &helpers].concat();
            let lost = missing(kernels, &files, Some(&device));
            let unusable = |(_, file): &(_, &File)| {
                let arch = file.name.arch.as_ref();
                !file
                    .objects()
                    .iter()
                    .any(|it| arch.is_none_or(|arch| arch.runs(it.target)))
            };
            let helpers_are_lost = helpers.is_empty() && self.needs_helpers();
            if !lost.is_empty() && (helpers_are_lost || files.iter().any(unusable)) {
                continue;
            }
            let usual = match Arch::at_end_of(stem) {
                Some(_) => [
                    format!("{stem}.co"),
                    format!("{stem}{}.hsaco", device.xnack),
                ],
                None => [
                    format!("{shared_stem}{}.hsaco", device.xnack),
                    format!("{stem}.co"),
                ],
            };
            if own.is_empty() && !lost.is_empty() {
                let because = format!("{index} has kernels for {}", device.id());
                self.exists("object", &usual[0], &because, false);
                continue;
            }
            let names = list(files.iter().map(|(name, _)| name));
            let mut place = format!("for {} in {names}", device.id());
            // rocBLAS 6 splits a shard's kernels between both, and no index says how.
            if let Some(absent) = usual
                .iter()
                .find(|&name| !self.folder.files.contains_key(name))
                && !lost.is_empty()
                && self.layout == Some(Layout::Lazy)
            {
                place += &format!(", or in {absent}, which does not exist");
            }
            self.report_kernels(index, kernels.len(), &place, &lost);
        }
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
            verdict(lost.is_empty(), &observed),
        );
    }

    /// The object files with this stem that `device` would load.
    fn objects_for(&self, device: &Arch, stem: &str) -> Vec<(&'a String, &'a File)> {
        let from_stem = self.folder.files.range(stem.to_owned()..);
        let files = from_stem
            .take_while(|(name, _)| name.starts_with(stem))
            .filter(|(_, file)| {
                let fits = file
                    .name
                    .arch
                    .as_ref()
                    .is_none_or(|arch| arch.covers(device));
                file.name.role == Role::Object && file.name.stem == stem && fits
            });
        files.collect()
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

/// The kernels that no object in `files` has, counting only objects that run on `device`.
fn missing<'k>(
    kernels: &BTreeSet<&'k String>,
    files: &[(&String, &File)],
    device: Option<&Arch>,
) -> Vec<&'k String> {
    let objects = files.iter().flat_map(|(_, file)| file.objects());
    let objects: Vec<_> = objects
        .filter(|it| device.is_none_or(|device| device.runs(it.target)))
        .collect();
    let is_lost = |kernel: &&String| {
        !objects
            .iter()
            .any(|it| it.kernels.contains(kernel.as_str()))
    };
    kernels.iter().copied().filter(is_lost).collect()
}
