//! What a build leaves in `OUT_DIR` for the macro: the audited bytes, host builds and the record.

use std::path::PathBuf;
use std::{fs, io};

use registry_model::record::Record;

use crate::Error;
use crate::context::{Context, Purpose};
use crate::finding::Finding;
use crate::manifest::{At, Cpu, Sources};
use crate::observe::Observed;

/// Completes `record` and writes it. Returns its path, or `None` after a finding.
pub(crate) fn write(
    cx: &mut Context<'_>,
    observed: &Observed,
    record: &mut Record,
) -> Result<Option<PathBuf>, Error> {
    let folder = cx.work_dir.join("objects");
    let emptied = fs::remove_dir_all(&folder).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    });
    emptied
        .and_then(|()| fs::create_dir_all(&folder))
        .map_err(|error| Error::writing(&folder, error))?;

    // The copy is of the very bytes that were hashed; the original may change unseen by Cargo.
    let objects = observed.facts.objects.iter().zip(&observed.contents);
    for ((object, content), row) in objects.zip(&mut record.objects) {
        if let Some(bytes) = content
            .bytes
            .as_ref()
            .filter(|_| object.is_embedded(cx.manifest))
        {
            let path = folder.join(format!("{}.hsaco", object.sha256));
            fs::write(&path, bytes).map_err(|error| Error::writing(&path, error))?;
            row.embedded = Some(path.to_string_lossy().into_owned());
        }
    }
    if cx.purpose == Purpose::Build {
        record.host_symbol = build_for_host(cx, observed);
    }
    if cx.has_errors() {
        return Ok(None);
    }
    let path = cx.work_dir.join("record");
    fs::write(&path, record.to_text()).map_err(|error| Error::writing(&path, error))?;
    Ok(Some(path))
}

/// The `cpu` key of `sources`, if it asks for a host build now.
fn wants_host_build(sources: &Sources) -> Option<&At<Cpu>> {
    sources.cpu.as_ref().filter(|cpu| match &cpu.value {
        Cpu::Never => false,
        Cpu::Always => true,
        Cpu::WithFeature(feature) => {
            let variable = format!("CARGO_FEATURE_{}", feature.to_uppercase().replace('-', "_"));
            std::env::var_os(variable).is_some()
        }
    })
}

#[cfg(not(feature = "cpu"))]
fn build_for_host(cx: &mut Context<'_>, _: &Observed) -> Option<String> {
    let cpu = cx.manifest.sources.iter().find_map(wants_host_build)?;
    cx.report(
        Finding::new(
            "missing-feature",
            &cpu.span,
            "compiling for the CPU needs a Cargo feature",
        )
        .fix(r#"add `features = ["cpu"]` to both `registry-build` and `registry-runtime`"#),
    );
    None
}

#[cfg(feature = "cpu")]
fn build_for_host(cx: &mut Context<'_>, observed: &Observed) -> Option<String> {
    use std::collections::BTreeMap;

    use crate::compile::host::{self, Unit};
    use crate::finding::Severity;
    use crate::observe::compile_failure;

    let mut units = BTreeMap::new();
    for (object, content) in observed.facts.objects.iter().zip(&observed.contents) {
        let (Some(origin), Some(bytes)) = (&content.origin, &content.bytes) else {
            continue;
        };
        let sources = &cx.manifest.sources[origin.set];
        if wants_host_build(sources).is_none() || !origin.source.ends_with(".hip") {
            continue;
        }
        let unit = units
            .entry((origin.set, &origin.source))
            .or_insert_with(|| Unit {
                source: origin.source.clone(),
                flags: sources.flags.clone(),
                object_paths: Vec::new(),
                object: bytes,
                kernels: Vec::new(),
            });
        unit.object_paths.push(object.path.clone());
        let symbols: Vec<_> = object
            .entries
            .iter()
            .map(|entry| entry.entry.symbol.clone())
            .collect();
        // Of equals the first is kept: by name, targets with waves of 32 come before those of 64.
        // A kernel with its own `targets` is in only some of a source's objects.
        if symbols.len() > unit.kernels.len() {
            (unit.object, unit.kernels) = (bytes, symbols);
        }
    }
    let (sets, mut units): (Vec<usize>, Vec<Unit<'_>>) =
        units.into_iter().map(|((set, _), u)| (set, u)).unzip();
    for unit in &mut units {
        unit.object_paths.dedup();
        unit.kernels.sort();
        unit.kernels.dedup();
    }

    let sources = &cx.manifest.sources;
    let span = |unit: Option<usize>| &sources[sets[unit.unwrap_or(0)]].name.span;
    match host::build(cx.work_dir, &cx.files.path(""), &units) {
        Ok(build) => {
            cx.files.watched.extend(
                build
                    .inputs
                    .iter()
                    .map(|path| path.to_string_lossy().into_owned()),
            );
            for warning in build.warnings {
                cx.report(
                    Finding::new("cpu-build", span(None), warning).severity(Severity::Warning),
                );
            }
            build.symbol
        }
        Err(error) => {
            cx.report(compile_failure(span(error.job), error));
            None
        }
    }
}
