//! The edits that a user makes at random to the manifest and the sources. Each returns what it did,
//! for the log.

use std::collections::BTreeMap;

use crate::code::{MAIN_SYMBOLS, STRUCT, Scalar, Shows, TARGETS, library};
use crate::history::History;
use crate::package::{Declaration, HEADER_FOLDERS, LIBRARY_PATH, Source, Spelling, save};

/// The last three can reach prebuilt objects.
const GLOBS: [&str; 7] = [
    "k/*.hsaco",
    "k/a.hsaco",
    "k/b.hsaco",
    "k/fast/*.hsaco",
    "k/**/*.hsaco",
    "k/**/*.hsaco",
    "k/pre/*/*.hsaco",
];

const PREBUILT: [Option<&str>; 4] = [None, Some("k/pre"), Some("k/pre"), Some("pre")];

const PATTERNS: [&str; 6] = ["*", "*", "fill_*", "fill_b", "*_prep", "other"];

const WAIVERS: [&str; 4] = ["triton", "arg-type", "field-layout", "types-differ"];

impl History<'_> {
    /// Gives the package its first files.
    pub fn start(&mut self) {
        save(&self.machine.root().join(LIBRARY_PATH), Some(library()));
        self.package.prebuilt = self.pick(&PREBUILT);
        let mut done = vec![self.write_source(MAIN_SYMBOLS[0])];
        done.extend([self.add_object(), self.add_object()]);
        if !self.compiles {
            self.package.has_sources = false;
            self.package.objects = vec![self.pick(&GLOBS[..2]).to_owned()];
            let code = self.code_of(MAIN_SYMBOLS[0], TARGETS[0]);
            done.push(self.put_object("k/a.hsaco", code, Shows::MachineCode));
            done.push(self.edit_side_files_of("k/a.hsaco"));
        }
        let mut kernel = Declaration::of(MAIN_SYMBOLS[0]);
        kernel.embed = self.random.bool();
        kernel.has_args = !self.one_in(3);
        self.package.kernels.insert("one", kernel);
        self.package.generate = self.some_of(&PATTERNS[..3]);
        self.log.append(&mut done);
        self.log.push(self.package.manifest());
    }

    pub fn edit(&mut self) {
        let done = match self.random.u8(..24) {
            0..2 if self.package.has_sources => self.edit_sources(),
            2..4 if self.package.has_sources => self.edit_headers(),
            4 if self.package.has_sources => self.edit_flags(),
            0..9 => self.edit_files(),
            9..11 => self.edit_lock(),
            11..16 => self.edit_table(),
            _ => self.edit_kernel(),
        };
        self.log.push(format!("  edit: {done}"));
        self.tally.count("edits");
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
        let mut source = Source {
            kernels: BTreeMap::from([(stem.to_owned(), main)]),
            has_struct: self.one_in(4),
        };
        for phase in ["prep", "post"] {
            let other = [self.spelling(), self.spelling()];
            if let Some(types) = self.pick(&[None, Some(main), Some(other), Some(other)]) {
                source.kernels.insert(format!("{stem}_{phase}"), types);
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

    fn edit_table(&mut self) -> String {
        let before = self.package.manifest();
        match self.random.u8(..18) {
            0..3 => self.package.objects = self.some_of(&GLOBS),
            3..5 => self.package.variant = self.some_of(&GLOBS),
            5 => self.package.variant_name = self.pick(&["fast", "exact"]),
            6 => self.package.targets = self.targets(),
            7 if self.compiles => self.package.prebuilt = self.pick(&PREBUILT),
            8 if self.compiles => {
                self.package.variant_of_sources = self.pick(&[None, None, Some("fast")])
            }
            9 if self.compiles => self.package.has_sources ^= true,
            10..13 => self.package.generate = self.some_of(&PATTERNS),
            13 => self.package.generates_struct ^= true,
            14 => self.package.lock ^= true,
            _ if self.package.kernels.remove("two").is_some() => {}
            _ => {
                let symbol = self.pick(&["fill_a", "fill_b", "fill_a_prep"]);
                self.package.kernels.insert("two", Declaration::of(symbol));
            }
        }
        changed_lines(&before, &self.package.manifest())
    }

    fn edit_kernel(&mut self) -> String {
        let before = self.package.manifest();
        let name = self.pick(&Vec::from_iter(self.package.kernels.keys().copied()));
        let mut kernel = self.package.kernels[name].clone();
        match self.random.u8(..19) {
            0..3 => {
                kernel.has_args = true;
                kernel.value = self.pick(&["f32", "i32", "u32", STRUCT]).to_owned();
            }
            3 => kernel.pointer = format!("*mut {}", self.pick(&Scalar::ALL).in_rust()),
            4 => kernel.has_args ^= true,
            5..7 => {
                let symbol = self.pick(&["fill_a", "fill_b", "fill_a_prep", "fill_?", "fill_a*"]);
                kernel.symbol = symbol.to_owned();
                kernel.is_family = symbol.ends_with(['?', '*']) || self.one_in(4);
            }
            7 if kernel.phases.pop().is_none() => kernel.phases.push("{}_prep".to_owned()),
            8 if kernel.optional_phases.pop().is_none() => {
                let pattern = self.pick(&["{}_post", "{}_p*"]);
                kernel.optional_phases.push(pattern.to_owned());
            }
            9 => kernel.objects = self.some_of(&GLOBS),
            10 if kernel.targets.pop().is_none() => kernel.targets = self.targets(),
            11 => kernel.skips_value ^= true,
            12..14 => kernel.triton ^= true,
            14 => kernel.replaces ^= true,
            15 => kernel.allow = self.some_of(&WAIVERS),
            16.. => kernel.embed ^= true,
            _ => {}
        }
        self.package.kernels.insert(name, kernel);
        let changes = changed_lines(&before, &self.package.manifest());
        format!("in `{name}`, {changes}")
    }

    fn some_of(&mut self, choices: &[&str]) -> Vec<String> {
        let mut chosen = Vec::new();
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            chosen.push(self.pick(choices).to_owned());
        }
        chosen.dedup();
        chosen
    }

    fn targets(&mut self) -> Vec<&'static str> {
        self.pick(&[&TARGETS[..1], &TARGETS[1..], &TARGETS])
            .to_vec()
    }
}

/// The lines between the start and the end that both texts share.
fn changed_lines(before: &str, after: &str) -> String {
    let [mut before, mut after] = [before, after].map(|text| Vec::from_iter(text.lines()));
    for _ in 0..2 {
        while !before.is_empty() && before.last() == after.last() {
            before.pop();
            after.pop();
        }
        before.reverse();
        after.reverse();
    }
    format!("<{}> becomes <{}>", before.join("; "), after.join("; "))
}
