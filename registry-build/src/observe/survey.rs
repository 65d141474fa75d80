//! Finds the symbols that the patterns of `generate` select, before any of them is declared.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::lock::UsedObject;

use super::search::{Match, Search};
use super::{Content, Reading, SourceCode, agreement, objects, sources, triton, unresolved};
use crate::files::Files;
use crate::finding::{Finding, Findings};
use crate::manifest::Declaration;
use crate::package::Package;

/// What the patterns select.
#[derive(Default)]
pub(crate) struct Survey {
    /// The indexes of the patterns that select each symbol.
    pub selected: BTreeMap<String, Vec<usize>>,
    /// The symbols that an entry of `kernels` has, as its own, a member or a phase.
    pub declared: BTreeSet<String>,
    /// One for each pattern that selects nothing.
    pub findings: Findings,
    code: BTreeMap<String, Vec<Match>>,
    objects: Vec<UsedObject>,
    contents: Vec<Content>,
    /// For each of `objects`, whether Triton compiled it.
    is_tritons: Vec<bool>,
}

pub(crate) fn survey(
    package: &Package,
    files: &mut Files,
    reading: Reading,
    of_sources: &SourceCode,
) -> Survey {
    let manifest = &package.manifest;
    let mut search = Search::selecting(manifest, &manifest.generate);
    // What is wrong with a file is reported when it is read for the declarations.
    let mut failures =
        objects::search_all(package, files, reading, &of_sources.objects, &mut search);
    failures.append(sources::search_all(
        package,
        &of_sources.objects,
        &mut search,
    ));
    let all_was_read = !failures.has_errors() && !of_sources.findings.has_errors();

    let mut survey = Survey::default();
    let of_patterns = search.matches.split_off(manifest.kernels.len());
    for mut matches in search.matches {
        agreement::keep_the_closest(&mut matches);
        for symbol in matches.iter().flat_map(Match::symbols) {
            survey.declared.insert(symbol.entry.symbol.clone());
        }
    }
    for (index, mut matches) in of_patterns.into_iter().enumerate() {
        agreement::keep_the_closest(&mut matches);
        if matches.is_empty() && all_was_read {
            let pattern = &manifest.generate[index];
            let finding = unresolved::nothing_selected(manifest, pattern, &search.seen);
            survey.findings.add(finding);
        }
        for found in matches {
            survey.add(index, found);
        }
    }
    (survey.objects, survey.contents) = search.objects.into_iter().unzip();
    for content in &survey.contents {
        survey
            .is_tritons
            .push(triton::is_triton_code(content, files));
    }
    survey
}

impl Survey {
    fn add(&mut self, pattern: usize, found: Match) {
        let symbol = &found.main.entry.symbol;
        let patterns = self.selected.entry(symbol.clone()).or_default();
        if patterns.last() != Some(&pattern) {
            patterns.push(pattern);
        }
        // Later patterns find the same code again.
        if patterns[0] == pattern {
            self.code.entry(symbol.clone()).or_default().push(found);
        }
    }

    /// The first error that the code of `symbol` would give, if `kernel` declared it.
    pub fn obstacle(&mut self, kernel: &Declaration, symbol: &str) -> Option<Finding> {
        let mut matches = self.code.remove(symbol)?;
        // Only an entry can have `triton = true`, and without that any block would be launched.
        if let Some(found) = matches.iter().find(|found| self.is_tritons[found.object]) {
            let object = &self.objects[found.object].object;
            return Some(triton::without_the_key(kernel, vec![object]));
        }
        let mut findings = Findings::default();
        agreement::signature(
            kernel,
            &mut matches,
            &self.objects,
            &self.contents,
            &mut findings,
        );
        findings.list.into_iter().find(Finding::is_error)
    }
}
