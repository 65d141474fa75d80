//! The model: which code each declaration selects, and the types that it truly has.
//!
//! It follows docs/manifest.md, and shares no logic with the audit.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use registry_model::digest::Sha256;
use toml::Table;

use crate::code::{Code, Scalar, Types};
use crate::machine::files_under;
use crate::package::{Declaration, HEADER_FOLDERS, Package, Spelling};

/// What each object holds that the package has ever had, by its digest.
#[derive(Default)]
pub struct Truth(BTreeMap<String, Code>);

/// A symbol of an object that a launch could run.
#[derive(Debug)]
pub struct Selected {
    pub path: String,
    pub symbol: String,
    pub types: Types,
}

impl Truth {
    pub fn learn(&mut self, bytes: &[u8], code: Code) {
        self.0.insert(Sha256::of(bytes).to_string(), code);
    }

    /// Notes the objects that `cargo kernels build` has just written.
    pub fn learn_prebuilt(&mut self, package: &Package, root: &Path) {
        for (path, code) in compiled(package) {
            if let Ok(bytes) = fs::read(root.join(path)) {
                self.learn(&bytes, code);
            }
        }
    }

    pub fn of_file(&self, path: &Path) -> Option<&Code> {
        self.0.get(&Sha256::of(&fs::read(path).ok()?).to_string())
    }

    /// All that the `kernel` with this name selects. Sources count as they are today, whatever was built.
    pub fn selected(
        &self,
        package: &Package,
        name: &str,
        kernel: &Declaration,
        root: &Path,
    ) -> Vec<Selected> {
        let compiled = compiled(package);
        let mut objects = BTreeMap::new();
        if !kernel.embed {
            objects = self.pinned_but_absent(name, root);
        }
        for path in files_under(root) {
            if let Some(code) = self.of_file(&root.join(&path)) {
                objects.insert(path, code.clone());
            }
        }
        objects.extend(compiled.clone());

        let mut selected = Vec::new();
        for (path, code) in objects {
            let is_reached = if kernel.objects.is_empty() {
                compiled.contains_key(&path)
                    || any_matches(&package.objects, &path)
                    || any_matches(&package.variant, &path)
            } else {
                any_matches(&kernel.objects, &path)
            };
            if is_reached && (kernel.targets.is_empty() || kernel.targets.contains(&code.target)) {
                for symbol in symbols_of(kernel, &code) {
                    selected.push(Selected {
                        path: path.clone(),
                        types: code.symbols[&symbol],
                        symbol,
                    });
                }
            }
        }
        selected
    }

    /// The objects that the lock pins for `name` and that are gone, each with its pinned symbols.
    pub fn pinned_but_absent(&self, name: &str, root: &Path) -> BTreeMap<String, Code> {
        let text = fs::read_to_string(root.join("kernels.lock")).unwrap_or_default();
        let lock: Table = text.parse().unwrap();
        let objects = lock.get("objects").and_then(|it| it.as_array());
        let mut absent = BTreeMap::new();
        for object in objects.into_iter().flatten() {
            let path = object["path"].as_str().unwrap();
            let mut entries = object["entries"].as_array().unwrap().clone();
            entries.retain(|entry| entry["kernel"].as_str() == Some(name));
            if !root.join(path).exists() && !entries.is_empty() {
                let mut code = self.0[object["sha256"].as_str().unwrap()].clone();
                code.symbols.retain(|symbol, _| {
                    entries
                        .iter()
                        .any(|it| it["symbol"].as_str() == Some(symbol))
                });
                absent.insert(path.to_owned(), code);
            }
        }
        absent
    }
}

/// What today's sources compile to, by the path of each object.
pub fn compiled(package: &Package) -> BTreeMap<String, Code> {
    let mut objects = BTreeMap::new();
    if !package.has_sources {
        return objects;
    }
    let folder = package.prebuilt.unwrap_or("(compiled in the build)");
    for (stem, source) in &package.sources {
        let mut symbols = BTreeMap::new();
        for (symbol, spellings) in &source.kernels {
            let types = spellings.map(|spelling| meaning(package, spelling));
            symbols.insert(symbol.clone(), types);
        }
        for &target in &package.targets {
            let code = Code {
                target,
                symbols: symbols.clone(),
                has_struct: source.has_struct,
            };
            objects.insert(format!("{folder}/{target}/{stem}.hsaco"), code);
        }
    }
    objects
}

fn meaning(package: &Package, spelling: Spelling) -> Scalar {
    match spelling {
        Spelling::Plain(scalar) => scalar,
        Spelling::FromFlag => package.flag,
        Spelling::FromHeader => *HEADER_FOLDERS
            .into_iter()
            .filter(|&folder| folder != "early" || package.searches_early)
            .find_map(|folder| package.headers.get(folder))
            .expect("the last folder has a header"),
    }
}

/// The symbols of `code` that are the kernel, a member of it, or a phase of either.
fn symbols_of(kernel: &Declaration, code: &Code) -> Vec<String> {
    let mut symbols = Vec::new();
    for main in code.symbols.keys() {
        if !name_matches(&kernel.symbol, main) {
            continue;
        }
        symbols.push(main.clone());
        for phase in kernel.phases.iter().chain(&kernel.optional_phases) {
            let pattern = phase.replace("{}", main);
            let phases = code.symbols.keys().filter(|it| name_matches(&pattern, it));
            symbols.extend(phases.cloned());
        }
    }
    symbols
}

fn any_matches(globs: &[String], path: &str) -> bool {
    let path: Vec<&str> = path.split('/').collect();
    globs
        .iter()
        .any(|glob| path_matches(&Vec::from_iter(glob.split('/')), &path))
}

fn path_matches(glob: &[&str], path: &[&str]) -> bool {
    match (glob, path) {
        (["**", rest @ ..], _) => (0..path.len()).any(|skip| path_matches(rest, &path[skip..])),
        ([pattern, glob @ ..], [name, path @ ..]) => {
            name_matches(pattern, name) && path_matches(glob, path)
        }
        _ => glob.is_empty() && path.is_empty(),
    }
}

/// The patterns of this test have at most one `*`, or end in `?`.
fn name_matches(pattern: &str, name: &str) -> bool {
    if let Some((start, end)) = pattern.split_once('*') {
        return name.starts_with(start) && name.ends_with(end);
    }
    match pattern.strip_suffix('?') {
        Some(start) => name.starts_with(start) && name.len() == pattern.len(),
        None => name == pattern,
    }
}
