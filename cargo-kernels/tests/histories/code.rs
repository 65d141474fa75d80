//! Kernels with known types, and objects that hold them.
//!
//! Every kernel is `(VALUE v, POINTEE* y)`. All have one layout, so only their types tell them apart.

use std::collections::BTreeMap;
use std::fs;

use registry_audit::Location;
use registry_pin::Described;
use test_builders::{CodeObject, Kernel};

pub const TARGETS: [&str; 2] = ["gfx1100", "gfx90a"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Float,
    Int,
    Unsigned,
}

/// The type of `v`, and the type that `y` points to.
pub type Types = [Scalar; 2];

/// What an object truly holds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code {
    pub target: &'static str,
    pub symbols: BTreeMap<String, Types>,
}

impl Scalar {
    pub const ALL: [Self; 3] = [Self::Float, Self::Int, Self::Unsigned];

    pub fn in_c(self) -> &'static str {
        match self {
            Self::Float => "float",
            Self::Int => "int",
            Self::Unsigned => "unsigned",
        }
    }

    pub fn in_rust(self) -> &'static str {
        match self {
            Self::Float => "f32",
            Self::Int => "i32",
            Self::Unsigned => "u32",
        }
    }
}

/// A kernel's source. It needs no header, which keeps it quick to compile.
pub fn definition(symbol: &str, [value, pointee]: [&str; 2]) -> String {
    format!(
        "extern \"C\" __attribute__((global)) void {symbol}({value} v, {pointee}* y) {{ *y = v; }}\n"
    )
}

/// Makes the objects that a user is given, each of them once.
#[derive(Default)]
pub struct Compiler {
    compiled: BTreeMap<Code, Vec<u8>>,
}

impl Compiler {
    pub fn with_dwarf(&mut self, code: &Code) -> Vec<u8> {
        let object = self.compiled.entry(code.clone());
        object.or_insert_with(|| compile(code)).clone()
    }
}

/// An object that says nothing of its types, though its bytes differ with them.
pub fn without_dwarf(code: &Code) -> Vec<u8> {
    let mut object = CodeObject::new(code.target);
    for (symbol, [value, pointee]) in &code.symbols {
        let instructions = [*value as u8, *pointee as u8, 0, 0];
        object = object.kernel(Kernel::new(symbol).value(4).pointer().code(&instructions));
    }
    object.build()
}

fn compile(code: &Code) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let mut source = String::new();
    for (symbol, types) in &code.symbols {
        source += &definition(symbol, types.map(Scalar::in_c));
    }
    fs::write(folder.path().join("given.hip"), source).unwrap();
    let manifest = format!(
        "[package.metadata.kernel-registry]\ntargets = [{:?}]\n\
         sources.given = {{ files = [\"given.hip\"], prebuilt = \"out\" }}\n",
        code.target
    );
    let mut location = Location::new(folder.path(), &folder.path().join("work"));
    location.manifest_text = Some(manifest);
    let Described { report, objects } = registry_pin::describe(&location).unwrap();
    let object = objects.values().next();
    object.unwrap_or_else(|| panic!("{report}")).clone()
}
