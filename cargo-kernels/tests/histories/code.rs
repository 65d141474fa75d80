//! Kernels with known types, and objects that hold them.
//!
//! Every kernel is `(VALUE v, POINTEE* y)`, where `v` may be a struct with that one field. All have
//! one layout, so only their types tell them apart.

use std::collections::BTreeMap;

use test_builders::{Arg, CodeObject, Compression, Fatbin, Kernel, ptx};

pub const TARGETS: [&str; 2] = ["gfx1100", "gfx90a"];

/// Each has a source of its own, which also defines its phases.
pub const MAIN_SYMBOLS: [&str; 2] = ["fill_a", "fill_b"];

pub const STRUCT: &str = "Params";

/// Puts the names of arguments in the metadata, which `skip-args` goes by.
pub const NAMES_ARGUMENTS: &str = "-fhip-kernel-arg-name";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Float,
    Int,
    Unsigned,
}

/// The type of `v` or of its field, and the type that `y` points to.
pub type Types = [Scalar; 2];

/// What an object truly holds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code {
    pub target: &'static str,
    pub symbols: BTreeMap<String, Types>,
    /// Whether the first kernel takes `v` in a struct, as do those with the same `v`.
    pub has_struct: bool,
}

/// What an object shows of its types.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shows {
    Dwarf,
    MachineCode,
    Nothing,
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

    /// The scalar that a Rust type is, or points to.
    pub fn of_rust(ty: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| ty.ends_with(it.in_rust()))
    }
}

impl Code {
    /// An overload of a C++ kernel, `other`, that no entry ever declares.
    pub fn of_other(target: &'static str, scalar: Scalar) -> Self {
        let symbol = match scalar {
            Scalar::Float => "_Z5otherfPf",
            Scalar::Int => "_Z5otheriPi",
            Scalar::Unsigned => "_Z5otherjPj",
        };
        Self {
            target,
            symbols: BTreeMap::from([(symbol.to_owned(), [scalar; 2])]),
            has_struct: false,
        }
    }

    /// The JSON that Triton would write beside an object of its first kernel.
    pub fn triton_json(&self, dynamic_lds: u32) -> String {
        let warp_size = if self.target == "gfx90a" { 64 } else { 32 };
        let json = serde_json::json!({
            "name": self.symbols.keys().next(),
            "arch": self.target,
            "num_warps": 1024 / warp_size,
            "warp_size": warp_size,
            "shared": dynamic_lds,
        });
        json.to_string()
    }

    /// Likewise its intermediate code, whose integers have no sign.
    pub fn triton_ttir(&self) -> String {
        let (symbol, types) = self.symbols.first_key_value().unwrap();
        let [value, pointee] = types.map(|it| it.in_rust().replace('u', "i"));
        format!(
            "module {{\n  tt.func public @{symbol}(%v: {value}, %y: !tt.ptr<{pointee}>) {{\n    \
             tt.return\n  }}\n}}\n"
        )
    }
}

/// The source of kernels with these C types. It needs no header, which keeps it quick to compile.
/// Each multiplies, so that its machine code tells a float from an integer.
pub fn definitions(kernels: &[(&String, [&str; 2])], has_struct: bool) -> String {
    let (_, [field, _]) = kernels[0];
    let mut text = format!("struct {STRUCT} {{ {field} field; }};\n");
    for &(symbol, [value, pointee]) in kernels {
        let (ty, number) = match has_struct && value == field {
            true => (STRUCT, "v.field"),
            false => (value, "v"),
        };
        text += &format!(
            "extern \"C\" __attribute__((global)) void {symbol}({ty} v, {pointee}* y) \
             {{ *y = {number} * {number}; }}\n"
        );
    }
    text
}

/// A vendor's library that has each kernel of the sources, with `v` as a float.
pub fn library() -> Vec<u8> {
    let mut symbols = Vec::new();
    for main in MAIN_SYMBOLS {
        symbols.extend(["", "_prep", "_post"].map(|phase| format!("{main}{phase}")));
    }
    let parameters = &[".f32", ".u64"][..];
    let kernels = Vec::from_iter(symbols.iter().map(|it| (it.as_str(), parameters)));
    let fatbin = Fatbin::new().ptx(90, &ptx(&kernels), Compression::Zstd);
    fatbin.build()
}

/// Makes the objects that a user is given, each of them once.
#[derive(Default)]
pub struct Compiler {
    compiled: BTreeMap<(Code, Shows), Vec<u8>>,
}

impl Compiler {
    pub fn object(&mut self, code: &Code, shows: Shows) -> Vec<u8> {
        let object = self.compiled.entry((code.clone(), shows));
        let make = || match shows {
            Shows::Dwarf => compile(code, "-g"),
            Shows::MachineCode => compile(code, "-g0"),
            Shows::Nothing => with_no_instructions(code),
        };
        object.or_insert_with(make).clone()
    }
}

/// An object that says nothing of its types, though its bytes differ with them.
fn with_no_instructions(code: &Code) -> Vec<u8> {
    let mut object = CodeObject::new(code.target);
    for (symbol, [value, pointee]) in &code.symbols {
        let kernel = Kernel::new(symbol)
            .arg(Arg::value(0, 4).named("v"))
            .arg(Arg::pointer(8).named("y"))
            .max_block_size(1024)
            .code(&[*value as u8, *pointee as u8, 0xff, 0xff]);
        object = object.kernel(kernel);
    }
    object.build()
}

fn compile(code: &Code, debug: &str) -> Vec<u8> {
    let mut kernels = Vec::new();
    for (symbol, types) in &code.symbols {
        kernels.push((symbol, types.map(Scalar::in_c)));
    }
    let source = definitions(&kernels, code.has_struct);
    // Otherwise the object would depend on the folder that it was compiled in.
    let flags = [
        debug,
        NAMES_ARGUMENTS,
        "-fdebug-compilation-dir=.",
        "-fuse-cuid=none",
    ];
    test_support::compile("clang-22", code.target, &flags, &source)
}
