//! Refuses a pattern that selects the opposite of what other tools would.

use registry_model::revision::Revision;

use crate::finding::{Finding, Findings};
use crate::manifest::{At, Manifest, Symbols};
use crate::package::Package;

/// Elsewhere `[^k]` is anything but `k`. Here it is `^` or `k`, and published crates may count on that.
pub(crate) fn patterns(package: &Package) -> Findings {
    let mut findings = package.new_findings();
    for pattern in lists_of_patterns(&package.manifest).into_iter().flatten() {
        if let Some(set) = set_that_starts_with_a_caret(pattern) {
            let message = format!("`[^{set}]` in `{pattern}` does not leave anything out");
            let fix = format!(
                "write `[!{set}]` for any other character, or `[{set}^]` for these and the caret"
            );
            findings.add(
                Finding::new("invalid-value", &pattern.span, message)
                    .fix(fix)
                    .since(Revision::SECOND),
            );
        }
    }
    findings
}

fn lists_of_patterns(manifest: &Manifest) -> Vec<&[At<String>]> {
    let mut lists = vec![&manifest.objects[..], &manifest.generate];
    for variant in &manifest.variants {
        lists.push(&variant.objects);
    }
    for sources in &manifest.sources {
        lists.push(&sources.files);
    }
    for library in &manifest.libraries {
        lists.push(&library.paths);
        lists.push(&library.ptx_hashes);
    }
    for kernel in &manifest.kernels {
        lists.extend(kernel.objects.as_deref());
        lists.push(&kernel.optional_phases);
        if let Symbols::Family(patterns) = &kernel.symbols {
            lists.push(patterns);
        }
    }
    lists
}

/// What follows the caret in the first such set.
fn set_that_starts_with_a_caret(mut pattern: &str) -> Option<&str> {
    loop {
        let (_, rest) = pattern.split_once('[')?;
        let (set, after) = rest.split_once(']')?;
        match set.strip_prefix('^') {
            Some(others) if !others.is_empty() => return Some(others),
            _ => pattern = after,
        }
    }
}
