//! The manifest's keys.

use registry_model::source::Headers;
use registry_model::target::TargetId;
use registry_model::text::closest;
use toml::de::DeTable;

use super::table::{FromValue, Table, Value, invalid, parsed};
use super::{
    At, Cpu, Declaration, DeclaredArg, DeclaredLibrary, Manifest, Sources, Symbols, Variant, rules,
};
use crate::finding::{Finding, Span};
use crate::{Error, ErrorKind};

const TABLE: &str = "kernel-registry";

/// Reads the text of a `Cargo.toml`. A kernel with a finding is left out, so that the others can
/// still be audited; after any other finding there is no manifest.
pub fn read(text: &str, findings: &mut Vec<Finding>) -> Result<Option<Manifest>, Error> {
    let mut about_kernels = Vec::new();
    let manifest = read_keys(text, findings, &mut about_kernels)?;
    // To the rules, a value that was refused would look like a missing one.
    let mut manifest = manifest.filter(|_| findings.is_empty());
    if let Some(manifest) = &mut manifest {
        rules::check_table(manifest, findings);
        rules::drop_unsound_kernels(manifest, &mut about_kernels);
        manifest.is_partial = !about_kernels.is_empty();
    }
    let manifest = manifest.filter(|_| findings.is_empty());
    findings.append(&mut about_kernels);
    Ok(manifest)
}

/// Reads the keys, and does not hold them to the rules between them, so that `cargo kernels add` can
/// complete them. The findings of single kernels go to `about_kernels`.
pub fn read_keys(
    text: &str,
    findings: &mut Vec<Finding>,
    about_kernels: &mut Vec<Finding>,
) -> Result<Option<Manifest>, Error> {
    let document = DeTable::parse(text).map_err(not_toml)?;
    let (span, value) = find_table(document.get_ref())?;
    Ok(Table::read(TABLE, value, findings, |table| Manifest {
        span,
        is_partial: false,
        features: features(document.get_ref()),
        objects: table.get_or_default("objects"),
        targets: table.get_or_default("targets"),
        kernels: table.each("kernels", |name, value, _| {
            sound_kernel(name, value, about_kernels)
        }),
        libraries: table.each("libraries", library),
        sources: table.each("sources", sources),
        variants: table.each("variants", variant),
        generate: table.get_or_default("generate"),
        structs: table.get_or_default("structs"),
        lock: table.get("lock").unwrap_or(true),
    }))
}

fn not_toml(error: toml::de::Error) -> Error {
    let cause = error.to_string().trim_end().to_owned();
    Error::new(ErrorKind::UnreadableManifest, cause, "make it valid TOML").caused_by(error)
}

/// An optional dependency is a feature too.
fn features(document: &DeTable<'_>) -> Vec<String> {
    let mut names = Vec::new();
    for section in ["features", "dependencies", "build-dependencies"] {
        let table = document.get(section).and_then(|it| it.get_ref().as_table());
        for (name, value) in table.into_iter().flatten() {
            if section == "features" || value.get_ref().get("optional").is_some() {
                names.push(name.get_ref().to_string());
            }
        }
    }
    names
}

/// Our table, and the place of its name.
fn find_table<'a>(document: &'a DeTable<'a>) -> Result<(Span, &'a Value<'a>), Error> {
    let metadata = document
        .get("package")
        .and_then(|package| package.get_ref().get("metadata"));
    let metadata = metadata.and_then(|metadata| metadata.get_ref().as_table());
    if let Some((key, value)) = metadata.and_then(|metadata| metadata.get_key_value(TABLE)) {
        return Ok((key.span(), value));
    }
    let others = metadata.into_iter().flat_map(|table| table.keys());
    let fix = match closest(TABLE, others.map(|key| key.get_ref().as_ref())) {
        Some(misspelt) => format!("rename `[package.metadata.{misspelt}]`"),
        None => "`cargo kernels add FILE` writes one; a workspace's is not inherited".into(),
    };
    let cause = format!("it has no `[package.metadata.{TABLE}]` table");
    Err(Error::new(ErrorKind::NoKernelTable, cause, fix))
}

/// The kernel, unless its entry has a mistake.
fn sound_kernel(
    name: At<String>,
    value: &Value<'_>,
    findings: &mut Vec<Finding>,
) -> Option<Declaration> {
    let before = findings.len();
    kernel(name, value, findings).filter(|_| findings.len() == before)
}

fn kernel(name: At<String>, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Declaration> {
    Table::read(&name.clone(), value, findings, |table| Declaration {
        symbols: symbols(&name, table),
        name,
        args: table.get("args"),
        skip_args: table.get_or_default("skip-args"),
        objects: table.get("objects"),
        targets: table.get("targets"),
        replaces: table.get("replaces"),
        original: table.get("original"),
        phases: table.get_or_default("phases"),
        optional_phases: table.get_or_default("optional-phases"),
        allow: table.get_or_default("allow"),
        embed: table.get("embed"),
        requires: table.get_or_default("requires"),
        launch: table.get("launch"),
        assume_safe: table.get("unsafe-assume-safe"),
        is_generated: false,
        has_chosen_args: false,
        doc: table.get("doc"),
        triton: table.get("triton"),
    })
}

fn symbols(name: &At<String>, table: &mut Table<'_, '_>) -> Symbols {
    let one: Option<At<String>> = table.get("symbol");
    let Some(family) = table.get("symbols") else {
        return Symbols::One(one.unwrap_or_else(|| name.clone()));
    };
    if let Some(one) = one {
        table.findings.push(
            rules::conflict(
                &one.span,
                format!("`{name}` has both `symbol` and `symbols`"),
            )
            .fix("keep `symbol` for one kernel, or `symbols` for a family"),
        );
    }
    Symbols::Family(family)
}

fn library(
    name: At<String>,
    value: &Value<'_>,
    findings: &mut Vec<Finding>,
) -> Option<DeclaredLibrary> {
    Table::read(&name.clone(), value, findings, |table| DeclaredLibrary {
        name,
        paths: table.get_or_default("paths"),
        env: table.get("env"),
        ptx_hashes: table.get_or_default("ptx-hashes"),
        optional: table.get_or_default("optional"),
    })
}

fn sources(name: At<String>, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Sources> {
    Table::read(&name.clone(), value, findings, |table| Sources {
        name,
        files: table.get_or_default("files"),
        targets: table.get("targets"),
        variant: table.get("variant"),
        flags: table.get_or_default("flags"),
        code_object_version: code_object_version(table),
        prebuilt: table.get("prebuilt"),
        cpu: table.get("cpu"),
        headers: table.get("headers"),
        link: table.get_or_default("link"),
        keep_intermediates: table.get_or_default("keep-intermediates"),
    })
}

fn code_object_version(table: &mut Table<'_, '_>) -> Option<u8> {
    let version: At<u32> = table.get("code-object-version")?;
    let supported = u8::try_from(version.value)
        .ok()
        .filter(|version| (4..=6).contains(version));
    if supported.is_none() {
        table.findings.push(
            invalid(
                &version.span,
                format!("code object version {version} cannot be compiled"),
            )
            .fix("use 4 for the oldest HIP 5, 6 for generic targets, and otherwise 5"),
        );
    }
    supported
}

/// A list of paths is short for a table with only `objects`.
fn variant(name: At<String>, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Variant> {
    if !value.get_ref().is_table() {
        return Some(Variant {
            objects: FromValue::from_value(&name, value, findings)?,
            targets: Vec::new(),
            name,
        });
    }
    Table::read(&name.clone(), value, findings, |table| Variant {
        name,
        objects: table.get_or_default("objects"),
        targets: table.get_or_default("targets"),
    })
}

impl FromValue for TargetId {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        parsed(key, value, findings, |text| {
            text.parse::<Self>().map_err(|error| error.to_string())
        })
    }
}

impl FromValue for DeclaredArg {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        parsed(key, value, findings, str::parse)
    }
}

impl FromValue for Headers {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        parsed(key, value, findings, Self::from_name)
    }
}

impl FromValue for Cpu {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        Some(match value.get_ref().as_str() {
            Some(feature) => Self::WithFeature(feature.to_owned()),
            None if bool::from_value(key, value, findings)? => Self::Always,
            None => Self::Never,
        })
    }
}
