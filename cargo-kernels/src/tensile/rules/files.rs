//! Each file on its own, and the rules of hipBLASLt's check for masters and Mappings.

use std::collections::BTreeSet;

use super::{Rules, master_of};
use crate::output::count;
use crate::tensile::checks::{list, some_of, verdict};
use crate::tensile::folder::Content;
use crate::tensile::layout::Layout;
use crate::tensile::name::Role;

impl Rules<'_> {
    pub(super) fn files_decode(&mut self) {
        for (file_name, file) in &self.folder.files {
            let holds = match &file.content {
                Ok(Content::Index(index)) => count(index.solutions, "solution"),
                Ok(Content::Mapping(shards)) => count(shards.len(), "shard"),
                Ok(Content::Operations(objects)) => count(objects.len(), "object"),
                Ok(Content::Objects(_)) => count(file.kernels(), "kernel"),
                Err(error) => {
                    self.add("decodes", file_name, "a file that decodes", Err(error));
                    continue;
                }
            };
            self.add("decodes", file_name, "a file that decodes", Ok(&holds));

            if let (Some(arch), objects @ [_, ..]) = (&file.name.arch, file.objects()) {
                let built_for = list(objects.iter().map(|object| object.target));
                let runs = objects.iter().any(|object| arch.runs(object.target));
                let observed = format!("code for {built_for}");
                let expected = format!("code for {}", arch.id());
                self.add(
                    "object-target",
                    file_name,
                    &expected,
                    verdict(runs, &observed),
                );
            }
        }
    }

    pub(super) fn masters_and_mappings_pair_up(&mut self) {
        let folder = self.folder;
        let processors_of = |role| -> BTreeSet<_> {
            folder
                .with_role(role)
                .filter_map(|(_, file)| file.name.processor())
                .collect()
        };
        let (masters, mappings) = (processors_of(Role::Master), processors_of(Role::Mapping));
        if folder.index_named("TensileLibrary").is_none() {
            for processor in mappings.union(&processors_of(Role::Shard)) {
                let because = format!("{processor} has a Mapping or shards");
                self.exists(
                    "master",
                    &master_of(processor),
                    &because,
                    masters.contains(processor),
                );
            }
        }
        match self.layout {
            Some(Layout::PerArchitecture) => {
                for processor in masters {
                    let file = format!("TensileLiteLibrary_lazy_{processor}_Mapping.dat");
                    let because = format!("{processor} has a master");
                    self.exists("mapping", &file, &because, mappings.contains(processor));
                }
            }
            Some(Layout::SharedMapping) => {
                let found = folder.with_role(Role::Mapping).next().is_some();
                let file = "TensileLiteLibrary_lazy_Mapping.dat";
                self.exists("mapping", file, "the masters are hipBLASLt 7's", found);
            }
            _ => {}
        }
        for (file_name, file) in folder.with_role(Role::Mapping) {
            if let (Some(processor), Ok(Content::Mapping(shards))) =
                (file.name.processor(), &file.content)
            {
                self.mapping_keeps_to(processor, file_name, shards);
            }
        }
    }

    fn mapping_keeps_to(&mut self, processor: &str, mapping: &str, shards: &BTreeSet<String>) {
        let suffix = format!("_{processor}");
        let strays: Vec<_> = shards
            .iter()
            .filter(|shard| !shard.ends_with(&suffix))
            .collect();
        let expected = format!("names that end in {suffix}, so that packages can be overlaid");
        let observed = if strays.is_empty() {
            "only those".into()
        } else {
            some_of(&strays)
        };
        self.add(
            "mapping-suffix",
            mapping,
            &expected,
            verdict(strays.is_empty(), &observed),
        );

        let fallback = format!("_fallback{suffix}");
        let mut on_disk = self.folder.with_role(Role::Shard);
        if let Some((file, _)) = on_disk.find(|(_, file)| file.name.stem.ends_with(&fallback)) {
            let named = shards
                .iter()
                .any(|it| it.contains("_fallback_") && it.ends_with(&suffix));
            let expected = format!("a fallback among its names, as {file} exists");
            let observed = "none, so types that only a fallback serves find no solution";
            self.add(
                "fallback",
                mapping,
                &expected,
                if named { Ok("one") } else { Err(observed) },
            );
        }
    }
}
