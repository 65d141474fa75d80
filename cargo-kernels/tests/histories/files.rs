//! What a user does at random to the binaries and the lock. Each edit returns what it did, for the log.

use std::collections::BTreeMap;

use test_builders::bundle;

use crate::code::{Code, MAIN_SYMBOLS, Scalar, Shows, TARGETS};
use crate::format_1::OldLock;
use crate::history::History;
use crate::machine::files_under;
use crate::package::save;

/// Where the user keeps objects that were built elsewhere.
const OBJECT_PATHS: [&str; 4] = ["k/a.hsaco", "k/b.hsaco", "k/c.hsaco", "k/fast/d.hsaco"];

/// There are few different objects, so that most are compiled already.
const SCALARS: [Scalar; 2] = [Scalar::Float, Scalar::Int];

impl History<'_> {
    pub fn edit_files(&mut self) -> String {
        if self.random.bool()
            && let Some((path, bytes)) = self.removed_files.pop()
        {
            self.write_binary(&path, &bytes);
            return format!("put {path} back");
        }
        let Some(path) = self.some_binary() else {
            return self.add_object();
        };
        let bytes = self.machine.read(&path).unwrap();
        match self.random.u8(..16) {
            0..5 => {
                self.machine.remove(&path);
                self.removed_files.push((path.clone(), bytes));
                format!("remove {path}")
            }
            5..7 => {
                let to = self.pick(&OBJECT_PATHS);
                self.write_binary(to, &bytes);
                format!("copy {path} to {to}")
            }
            7..10 => self.edit_side_files_of(&path),
            10 => {
                self.write_binary(&path, b"This is no object.");
                format!("{path} is damaged")
            }
            _ => self.add_object(),
        }
    }

    pub fn some_binary(&mut self) -> Option<String> {
        let mut binaries = files_under(self.machine.root());
        binaries.retain(|path| path.ends_with(".hsaco"));
        self.random.choice(binaries)
    }

    pub fn edit_lock(&mut self) -> String {
        let path = self.machine.root().join("kernels.lock");
        let kind = self.pick(&OldLock::ALL);
        if !self.one_in(3)
            && let Some(old) = self.machine.lock().and_then(|it| kind.made_from(&it))
        {
            save(&path, Some(old));
            self.tally.count(format!("lock of format 1: {kind:?}"));
            return format!("the lock has format 1: {kind:?}");
        }
        let step = self.random.usize(..=self.old_locks.len());
        save(&path, self.old_locks.get(step));
        format!("restore lock {} of those before, or remove it", step + 1)
    }

    /// Writes or removes what Triton leaves beside an object.
    pub fn edit_side_files_of(&mut self, path: &str) -> String {
        let object = self.machine.root().join(path);
        let code = self.truth.of_file(&object).cloned();
        let (json, ttir) = match (code, self.random.u8(..4)) {
            (None, _) | (_, 0) => (None, None),
            (Some(code), 1) => (Some(code.triton_json(self.pick(&[0, 64]))), None),
            (Some(code), _) => (Some(code.triton_json(0)), Some(code.triton_ttir())),
        };
        let done = format!("beside {path} are {json:?} and {ttir:?}");
        save(&object.with_extension("json"), json);
        save(&object.with_extension("ttir"), ttir);
        done
    }

    pub fn add_object(&mut self) -> String {
        let target = self.pick(&TARGETS);
        let code = match self.random.u8(..5) {
            0 => Code::of_other(target, self.pick(&SCALARS)),
            1..3 => self.code_of(MAIN_SYMBOLS[0], target),
            _ => self.code_of(MAIN_SYMBOLS[1], target),
        };
        let path = self.pick(&OBJECT_PATHS);
        let shows = self.pick(&[Shows::Dwarf, Shows::MachineCode, Shows::Nothing]);
        self.put_object(path, code, shows)
    }

    pub fn code_of(&mut self, main: &str, target: &'static str) -> Code {
        let mut symbols = BTreeMap::from([(main.to_owned(), [self.pick(&SCALARS); 2])]);
        if self.random.bool() {
            symbols.insert(format!("{main}_prep"), [self.pick(&SCALARS); 2]);
        }
        Code {
            target,
            symbols,
            has_struct: self.one_in(4),
        }
    }

    pub fn put_object(&mut self, path: &str, code: Code, shows: Shows) -> String {
        let mut done = format!("{path} has {code:?}, and shows {shows:?}");
        let mut bytes = self.compiler.object(&code, shows);
        self.truth.learn(&bytes, code.clone());
        if self.one_in(4) {
            bytes = bundle(&[(code.target, &bytes)]);
            self.truth.learn(&bytes, code);
            done += ", in a bundle";
        }
        self.write_binary(path, &bytes);
        done
    }

    /// The intermediate code of another object would be false evidence, so that goes.
    pub fn write_binary(&self, path: &str, bytes: &[u8]) {
        save(&self.machine.root().join(path), Some(bytes));
        self.machine.remove(&path.replace(".hsaco", ".ttir"));
    }
}
