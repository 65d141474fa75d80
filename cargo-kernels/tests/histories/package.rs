//! What the user has written, and how it is saved as files.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::code::{MAIN_SYMBOLS, NAMES_ARGUMENTS, STRUCT, Scalar, TARGETS, definitions};

/// Where `config.h` may be, in the order in which the compiler looks. The last always has one.
pub const HEADER_FOLDERS: [&str; 3] = ["src", "early", "late"];

pub const LIBRARY_PATH: &str = "vendor/library.fatbin";

/// How a source names a type.
#[derive(Debug, Clone, Copy)]
pub enum Spelling {
    Plain(Scalar),
    FromHeader,
    FromFlag,
}

#[derive(Debug, Clone)]
pub struct Source {
    /// By their symbol.
    pub kernels: BTreeMap<String, [Spelling; 2]>,
    pub has_struct: bool,
}

#[derive(Debug, Clone)]
pub struct Declaration {
    /// A symbol, or the pattern of a family.
    pub symbol: String,
    pub is_family: bool,
    pub has_args: bool,
    /// The Rust type of `v`.
    pub value: String,
    /// The Rust type of `y`.
    pub pointer: String,
    /// Whether `v` is in `skip-args`.
    pub skips_value: bool,
    pub phases: Vec<String>,
    pub optional_phases: Vec<String>,
    pub objects: Vec<String>,
    pub targets: Vec<&'static str>,
    pub embed: bool,
    pub triton: bool,
    pub replaces: bool,
    pub allow: Vec<String>,
}

#[derive(Clone)]
pub struct Package {
    pub lock: bool,
    pub targets: Vec<&'static str>,
    pub objects: Vec<String>,
    pub variant_name: &'static str,
    pub variant: Vec<String>,
    pub generate: Vec<String>,
    /// Whether `structs` lists the struct.
    pub generates_struct: bool,
    pub kernels: BTreeMap<&'static str, Declaration>,
    /// Whether the manifest names the sources.
    pub has_sources: bool,
    pub prebuilt: Option<&'static str>,
    pub variant_of_sources: Option<&'static str>,
    /// The source files, by their stem.
    pub sources: BTreeMap<&'static str, Source>,
    /// The type that the `config.h` in each folder defines.
    pub headers: BTreeMap<&'static str, Scalar>,
    /// Whether the flags have `-Iearly`.
    pub searches_early: bool,
    /// The type that the flags define.
    pub flag: Scalar,
}

impl Declaration {
    pub fn of(symbol: &str) -> Self {
        Self {
            symbol: symbol.to_owned(),
            is_family: false,
            has_args: true,
            value: "f32".to_owned(),
            pointer: "*mut f32".to_owned(),
            skips_value: false,
            phases: Vec::new(),
            optional_phases: Vec::new(),
            objects: Vec::new(),
            targets: Vec::new(),
            embed: true,
            triton: false,
            replaces: false,
            allow: Vec::new(),
        }
    }

    fn keys(&self) -> String {
        let mut text = String::new();
        let mut args = vec![format!("v: {}", self.value), format!("y: {}", self.pointer)];
        if self.skips_value {
            text += &list("skip-args", &["v"]);
            args.remove(0);
        }
        if self.has_args {
            text += &list("args", &args);
        }
        if self.is_family {
            text += &list("symbols", &[&self.symbol]);
        } else {
            _ = writeln!(text, "symbol = {:?}", self.symbol);
        }
        text += &list("phases", &self.phases);
        text += &list("optional-phases", &self.optional_phases);
        text += &list("objects", &self.objects);
        text += &list("targets", &self.targets);
        text += &list("allow", &self.allow);
        if self.replaces {
            text += "replaces = \"vendor\"\n";
        }
        text + &format!("embed = {}\ntriton = {}\n", self.embed, self.triton)
    }
}

impl Package {
    /// One kernel, whose sources are still to be written.
    pub fn new() -> Self {
        Self {
            lock: true,
            targets: vec![TARGETS[0]],
            objects: Vec::new(),
            variant_name: "fast",
            variant: Vec::new(),
            generate: Vec::new(),
            generates_struct: false,
            kernels: BTreeMap::from([("one", Declaration::of(MAIN_SYMBOLS[0]))]),
            has_sources: true,
            prebuilt: None,
            variant_of_sources: None,
            sources: BTreeMap::new(),
            headers: BTreeMap::from([("late", Scalar::Float)]),
            searches_early: true,
            flag: Scalar::Float,
        }
    }

    pub fn manifest(&self) -> String {
        let table = "package.metadata.kernel-registry";
        let mut text = format!("[{table}]\nlock = {}\n", self.lock);
        text += &list("targets", &self.targets);
        text += &list("objects", &self.objects);
        text += &list(&format!("variants.{}", self.variant_name), &self.variant);
        text += &list("generate", &self.generate);
        if self.generates_struct {
            text += &list("structs", &[STRUCT]);
        }
        if self.kernels.values().any(|kernel| kernel.replaces) {
            text += &list("libraries.vendor.paths", &[LIBRARY_PATH]);
        }
        if self.has_sources {
            _ = writeln!(text, "[{table}.sources.own]\nfiles = [\"src/*.hip\"]");
            text += &list("flags", &self.flags());
            if let Some(folder) = self.prebuilt {
                _ = writeln!(text, "prebuilt = {folder:?}");
            }
            if let Some(variant) = self.variant_of_sources {
                _ = writeln!(text, "variant = {variant:?}");
            }
        }
        for (name, kernel) in &self.kernels {
            _ = write!(text, "[{table}.kernels.{name}]\n{}", kernel.keys());
        }
        text
    }

    pub fn compiles_in_the_build(&self) -> bool {
        self.has_sources && self.prebuilt.is_none()
    }

    fn flags(&self) -> Vec<String> {
        let mut flags = vec![NAMES_ARGUMENTS.to_owned()];
        flags.push(format!("-DFROM_FLAG={}", self.flag.in_c()));
        if self.searches_early {
            flags.push("-Iearly".to_owned());
        }
        flags.push("-Ilate".to_owned());
        flags
    }

    /// Brings the text files under `root` up to date.
    pub fn save(&self, root: &Path) {
        let package = "[package]\nname = \"played\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
        let manifest = format!("{package}[workspace]\n{}", self.manifest());
        save(&root.join("Cargo.toml"), Some(manifest));
        save(&root.join("src/lib.rs"), Some(""));
        for stem in MAIN_SYMBOLS {
            let text = self.sources.get(stem).map(source_text);
            save(&root.join(format!("src/{stem}.hip")), text);
        }
        for folder in HEADER_FOLDERS {
            let scalar = self.headers.get(folder);
            let text = scalar.map(|scalar| format!("#define FROM_HEADER {}\n", scalar.in_c()));
            save(&root.join(folder).join("config.h"), text);
        }
    }
}

fn source_text(source: &Source) -> String {
    let mut kernels = Vec::new();
    for (symbol, spellings) in &source.kernels {
        let types = spellings.map(|spelling| match spelling {
            Spelling::Plain(scalar) => scalar.in_c(),
            Spelling::FromHeader => "FROM_HEADER",
            Spelling::FromFlag => "FROM_FLAG",
        });
        kernels.push((symbol, types));
    }
    let definitions = definitions(&kernels, source.has_struct);
    format!("#include \"config.h\"\n{definitions}")
}

/// The line for a key, or nothing if it has no values.
fn list(key: &str, values: &[impl std::fmt::Debug]) -> String {
    if values.is_empty() {
        return String::new();
    }
    format!("{key} = {values:?}\n")
}

/// Writes or removes a file. One that is right already keeps its timestamp, as under an editor.
pub fn save(path: &Path, content: Option<impl AsRef<[u8]>>) {
    let old = fs::read(path).ok();
    match content {
        Some(content) if old.as_deref() != Some(content.as_ref()) => {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        None if old.is_some() => fs::remove_file(path).unwrap(),
        _ => {}
    }
}
