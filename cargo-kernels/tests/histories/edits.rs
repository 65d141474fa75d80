//! The edits that a user makes at random. Each returns what it did, for the log.

use std::collections::BTreeMap;

use crate::code::{Code, Scalar, TARGETS, without_dwarf};
use crate::history::History;
use crate::machine::files_under;
use crate::package::{Declaration, HEADER_FOLDERS, MAIN_SYMBOLS, Source, Spelling, save};

/// Where the user keeps objects that were built elsewhere.
const OBJECT_PATHS: [&str; 3] = ["k/a.hsaco", "k/b.hsaco", "k/fast/c.hsaco"];

/// The last three can reach prebuilt objects.
const GLOBS: [&str; 6] = [
    "k/*.hsaco",
    "k/a.hsaco",
    "k/fast/*.hsaco",
    "k/**/*.hsaco",
    "k/**/*.hsaco",
    "k/pre/*/*.hsaco",
];

const PREBUILT: [Option<&str>; 4] = [None, Some("k/pre"), Some("k/pre"), Some("pre")];

impl History<'_> {
    /// Gives the package its first files.
    pub fn start(&mut self) {
        self.package.prebuilt = self.pick(&PREBUILT);
        self.log
            .push(format!("prebuilt = {:?}", self.package.prebuilt));
        let source = self.write_source(MAIN_SYMBOLS[0]);
        self.log.push(source);
        let root = self.machine.root();
        let types = self.truth.selected(&self.package, "one", root)[0].types;
        self.package.kernels.get_mut("one").unwrap().types = types.map(Some);
        for _ in 0..2 {
            let object = self.add_object();
            self.log.push(object);
        }
    }

    pub fn edit(&mut self) {
        let done = match self.random.u8(..20) {
            0..2 => self.edit_sources(),
            2..5 => self.edit_headers(),
            5 => self.edit_flags(),
            6..9 => self.edit_files(),
            9..13 => self.edit_table(),
            _ => self.edit_kernel(),
        };
        self.log.push(format!("  edit: {done}"));
    }

    fn edit_sources(&mut self) -> String {
        let stem = self.pick(&MAIN_SYMBOLS);
        if stem != MAIN_SYMBOLS[0] && self.package.sources.remove(stem).is_some() {
            return format!("remove src/{stem}.hip");
        }
        self.write_source(stem)
    }

    fn write_source(&mut self, stem: &'static str) -> String {
        let main = [self.spelling(), self.spelling()];
        let mut source = Source::from([(stem.to_owned(), main)]);
        for phase in ["prep", "post"] {
            let other = [self.spelling(), self.spelling()];
            if let Some(types) = self.pick(&[None, Some(main), Some(other), Some(other)]) {
                source.insert(format!("{stem}_{phase}"), types);
            }
        }
        let done = format!("src/{stem}.hip has {source:?}");
        self.package.sources.insert(stem, source);
        done
    }

    fn spelling(&mut self) -> Spelling {
        let plain = Spelling::Plain(self.pick(&Scalar::ALL));
        self.pick(&[plain, Spelling::FromHeader, Spelling::FromFlag])
    }

    /// A header in an earlier folder shadows those in later ones.
    fn edit_headers(&mut self) -> String {
        let folder = self.pick(&HEADER_FOLDERS);
        if folder == "late" || self.package.headers.remove(folder).is_none() {
            let scalar = self.pick(&Scalar::ALL);
            self.package.headers.insert(folder, scalar);
        }
        format!("the headers are {:?}", self.package.headers)
    }

    fn edit_flags(&mut self) -> String {
        if self.random.bool() {
            self.package.searches_early ^= true;
            return format!("-Iearly is there: {}", self.package.searches_early);
        }
        self.package.flag = self.pick(&Scalar::ALL);
        format!("the flag defines {:?}", self.package.flag)
    }

    fn edit_files(&mut self) -> String {
        let root = self.machine.root().to_owned();
        let mut binaries = files_under(&root);
        binaries.retain(|path| path.ends_with(".hsaco"));
        match self.random.u8(..8) {
            0..3 if !binaries.is_empty() => {
                let path = self.pick(&binaries);
                save(&root.join(&path), None::<&str>);
                format!("remove {path}")
            }
            3 if !binaries.is_empty() => {
                let from = self.pick(&binaries);
                let to = self.pick(&OBJECT_PATHS);
                save(&root.join(to), self.machine.read(&from));
                format!("copy {from} to {to}")
            }
            4 => {
                let step = self.random.usize(..=self.old_locks.len());
                save(&root.join("kernels.lock"), self.old_locks.get(step));
                format!("restore the lock of step {}, or remove it", step + 1)
            }
            _ => self.add_object(),
        }
    }

    /// There are few different objects, so that most are compiled already.
    fn add_object(&mut self) -> String {
        let main = self.pick(&MAIN_SYMBOLS);
        let scalars = [Scalar::Float, Scalar::Int];
        let mut symbols = BTreeMap::from([(main.to_owned(), [self.pick(&scalars); 2])]);
        if self.random.bool() {
            symbols.insert(format!("{main}_prep"), [self.pick(&scalars); 2]);
        }
        let target = self.pick(&TARGETS);
        let path = self.pick(&OBJECT_PATHS);
        let has_dwarf = self.random.u8(..3) > 0;
        self.put_object(path, Code { target, symbols }, has_dwarf)
    }

    pub fn put_object(&mut self, path: &str, code: Code, has_dwarf: bool) -> String {
        let bytes = match has_dwarf {
            true => self.compiler.with_dwarf(&code),
            false => without_dwarf(&code),
        };
        save(&self.machine.root().join(path), Some(&bytes));
        let done = format!("{path} has {code:?}, with DWARF: {has_dwarf}");
        self.truth.learn(&bytes, code);
        done
    }

    fn edit_table(&mut self) -> String {
        match self.random.u8(..10) {
            0..3 => {
                self.package.objects = self.globs();
                format!("objects = {:?}", self.package.objects)
            }
            3..5 => {
                self.package.variant = self.globs();
                format!("variants.fast = {:?}", self.package.variant)
            }
            5 => {
                self.package.targets = self.targets();
                format!("targets = {:?}", self.package.targets)
            }
            6..8 => {
                self.package.prebuilt = self.pick(&PREBUILT);
                format!("prebuilt = {:?}", self.package.prebuilt)
            }
            8 => {
                self.package.has_sources ^= true;
                format!("there are `sources`: {}", self.package.has_sources)
            }
            _ if self.package.kernels.remove("two").is_some() => "remove `two`".to_owned(),
            _ => {
                let symbol = self.pick(&["fill_a", "fill_b", "fill_a_prep"]);
                self.package.kernels.insert("two", Declaration::of(symbol));
                format!("declare `two` as {symbol}")
            }
        }
    }

    fn edit_kernel(&mut self) -> String {
        let name = self.pick(&Vec::from_iter(self.package.kernels.keys().copied()));
        let mut kernel = self.package.kernels[name].clone();
        match self.random.u8(..11) {
            0 => {
                kernel.has_args = self.random.u8(..4) > 0;
                kernel.types = [(); 2].map(|()| Some(self.pick(&Scalar::ALL)));
            }
            1..3 => {
                let symbol = self.pick(&["fill_a", "fill_b", "fill_a_prep", "fill_?", "fill_a*"]);
                kernel.symbol = symbol.to_owned();
                kernel.is_family = symbol.ends_with(['?', '*']) || self.random.u8(..4) == 0;
            }
            3 | 7 if kernel.phases.pop().is_none() => kernel.phases.push("{}_prep".to_owned()),
            4 | 8 if kernel.optional_phases.pop().is_none() => {
                let pattern = self.pick(&["{}_post", "{}_p*"]);
                kernel.optional_phases.push(pattern.to_owned());
            }
            5 => kernel.objects = self.globs(),
            6 if kernel.targets.pop().is_none() => kernel.targets = self.targets(),
            9.. => kernel.embed ^= true,
            _ => {}
        }
        let done = format!("`{name}` is {kernel:?}");
        self.package.kernels.insert(name, kernel);
        done
    }

    fn globs(&mut self) -> Vec<String> {
        let mut globs = Vec::new();
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            globs.push(self.pick(&GLOBS).to_owned());
        }
        globs.dedup();
        globs
    }

    fn targets(&mut self) -> Vec<&'static str> {
        self.pick(&[&TARGETS[..1], &TARGETS[1..], &TARGETS])
            .to_vec()
    }
}
