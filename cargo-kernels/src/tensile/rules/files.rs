//! Each file on its own, and the rules of hipBLASLt's check for masters and Mappings.

use std::collections::BTreeSet;

use super::{Rules, master_of};
use crate::output::{count, list};
use crate::tensile::checks::{pass_if, some_of};
use crate::tensile::folder::{Content, LibraryFile};
use crate::tensile::layout::LibraryLayout;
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
            self.code_matches_name(file_name, file);
        }
    }

    /// An object file that is named after an architecture must have code for shard.
    fn code_matches_name(&mut self, file_name: &str, file: &LibraryFile) {
        let objects = file.objects();
        if let Some(arch) = &file.name.arch
            && !objects.is_empty()
        {
            let built_for = list(objects.iter().map(|object| object.target));
            let runs = objects.iter().any(|object| arch.runs(object.target));
            let observed = format!("code for {built_for}");
            let expected = format!("code for {}", arch.id());
            self.add(
                "object-target",
                file_name,
                &expected,
                pass_if(runs, &observed),
            );
        }
    }

    pub(super) fn masters_and_mappings_pair_up(&mut self) {
        let folder = self.folder;
        let masters = folder.processors_with(Role::Master);
        let mappings = folder.processors_with(Role::Mapping);
        if folder.index_named("TensileLibrary").is_none() {
            for processor in mappings.union(&folder.processors_with(Role::Shard)) {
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
            Some(LibraryLayout::PerArchitecture) => {
                for processor in masters {
                    let file = format!("TensileLiteLibrary_lazy_{processor}_Mapping.dat");
                    let because = format!("{processor} has a master");
                    self.exists("mapping", &file, &because, mappings.contains(processor));
                }
            }
            Some(LibraryLayout::SharedMapping) => {
                let found = folder.has(Role::Mapping);
                let file = "TensileLiteLibrary_lazy_Mapping.dat";
                self.exists("mapping", file, "the masters are hipBLASLt 7's", found);
            }
            _ => {}
        }
        for (file_name, file) in folder.with_role(Role::Mapping) {
            if let Some(processor) = file.name.processor()
                && let Ok(Content::Mapping(shards)) = &file.content
            {
                self.mapping_names_own_shards(processor, file_name, shards);
                self.mapping_names_fallback(processor, file_name, shards);
            }
        }
    }

    fn mapping_names_own_shards(
        &mut self,
        processor: &str,
        mapping: &str,
        shards: &BTreeSet<String>,
    ) {
        let suffix = format!("_{processor}");
        let foreign: Vec<_> = shards
            .iter()
            .filter(|shard| !shard.ends_with(&suffix))
            .collect();
        let expected = format!("names that end in {suffix}, so that packages can be overlaid");
        let observed = if foreign.is_empty() {
            "only those".into()
        } else {
            some_of(&foreign)
        };
        self.add(
            "mapping-suffix",
            mapping,
            &expected,
            pass_if(foreign.is_empty(), &observed),
        );
    }

    fn mapping_names_fallback(
        &mut self,
        processor: &str,
        mapping: &str,
        shards: &BTreeSet<String>,
    ) {
        let suffix = format!("_{processor}");
        let fallback = format!("_fallback{suffix}");
        let mut on_disk = self.folder.with_role(Role::Shard);
        if let Some((file, _)) = on_disk.find(|(_, file)| file.name.stem.ends_with(&fallback)) {
            let named = shards
                .iter()
                .any(|shard| shard.contains("_fallback_") && shard.ends_with(&suffix));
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
