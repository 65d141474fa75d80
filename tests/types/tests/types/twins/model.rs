//! Random C types, printed as C++ and as Rust. Nothing here computes a layout: the compilers do.

use std::fmt::Write;

use fastrand::Rng;

/// Each C type, its Rust twin, and a type that must not pass for it.
const SCALARS: [(&str, &str, &[&str]); 13] = [
    ("bool", "bool", &["i8", "u16"]),
    ("signed char", "i8", &["bool", "i16"]),
    ("unsigned char", "u8", &["i8", "u32"]),
    ("short", "i16", &["u16", "i32"]),
    ("unsigned short", "u16", &["i16", "u64"]),
    ("int", "i32", &["u32", "f32", "i64"]),
    ("unsigned", "u32", &["i32", "f32", "u16"]),
    ("long long", "i64", &["u64", "f64", "i32"]),
    ("unsigned long long", "u64", &["i64", "f64"]),
    ("float", "f32", &["u32", "i32", "f64"]),
    ("double", "f64", &["u64", "f32"]),
    ("_Float16", "half::f16", &["half::bf16", "i16"]),
    ("__bf16", "half::bf16", &["half::f16", "f32"]),
];
/// Those that the manifest knows without the compiler's help.
const PRIMITIVES: usize = 11;

pub const C_PRELUDE: &str = "template <class T, int N> using Array = T[N];
template <class T> using Pointer = T *;
typedef float Float4 __attribute__((ext_vector_type(4)));
enum class Mode : short { Off, Slow, Fast = 7 };
union Cell { int whole; float real[2]; };
";

pub const RUST_PRELUDE: &str = "
#[derive(Clone, Copy, KernelArg)] #[repr(C, align(16))] pub struct Lanes([f32; 4]);
#[derive(Clone, Copy, KernelArg)] #[repr(C, align(16))] pub struct IntegerLanes([i32; 4]);
#[derive(Clone, Copy, KernelArg)] #[repr(i16)] pub enum Speed { Off, Slow, Fast = 7 }
#[derive(Clone, Copy, KernelArg)] #[repr(i16)] pub enum Miscounted { Off, Slow, Fast }
";

#[derive(Clone)]
pub enum Type {
    Leaf {
        c: &'static str,
        rust: &'static str,
        wrong: &'static [&'static str],
    },
    Array(Box<Type>, usize),
    Pointer {
        mutable: bool,
        pointee: Box<Type>,
    },
    /// One of the case's structs.
    Struct(usize),
}

#[derive(Clone)]
pub struct Struct {
    /// Each field's number, which names it, and its type.
    fields: Vec<(usize, Type)>,
    align: Option<u32>,
    packed: bool,
}

/// A kernel, and the structs that it leads to; the last is an argument's.
#[derive(Clone)]
pub struct Case {
    structs: Vec<Struct>,
    args: Vec<Type>,
}

impl Type {
    fn scalar(rng: &mut Rng, choices: usize) -> Self {
        let (c, rust, wrong) = SCALARS[rng.usize(..choices)];
        Self::Leaf { c, rust, wrong }
    }

    fn pointer(rng: &mut Rng, pointee: Self) -> Self {
        Self::Pointer {
            mutable: rng.bool(),
            pointee: Box::new(pointee),
        }
    }

    fn c(&self, prefix: &str) -> String {
        match self {
            Self::Leaf { c, .. } => (*c).to_owned(),
            Self::Array(element, length) => format!("Array<{}, {length}>", element.c(prefix)),
            Self::Pointer {
                mutable: true,
                pointee,
            } => format!("Pointer<{}>", pointee.c(prefix)),
            Self::Pointer { pointee, .. } => format!("Pointer<const {}>", pointee.c(prefix)),
            Self::Struct(index) => format!("{prefix}S{index}"),
        }
    }

    fn rust(&self, prefix: &str) -> String {
        match self {
            Self::Leaf { rust, .. } => (*rust).to_owned(),
            Self::Array(element, length) => format!("[{}; {length}]", element.rust(prefix)),
            Self::Pointer { pointee, .. } => format!("DevicePtr<{}>", pointee.rust(prefix)),
            Self::Struct(index) => format!("{prefix}S{index}"),
        }
    }

    /// Changes the type, unless it is a struct.
    fn mutate(&mut self, rng: &mut Rng) -> bool {
        match self {
            Self::Leaf { rust, wrong, .. } => *rust = wrong[rng.usize(..wrong.len())],
            Self::Array(_, length) if rng.bool() => *length += 1,
            Self::Array(inner, _) | Self::Pointer { pointee: inner, .. } => {
                return inner.mutate(rng);
            }
            Self::Struct(_) => return false,
        }
        true
    }
}

impl Case {
    pub fn random(rng: &mut Rng) -> Self {
        let mut case = Self {
            structs: Vec::new(),
            args: Vec::new(),
        };
        let top = case.add_struct(rng, 0);
        for _ in 0..rng.usize(1..6) {
            let scalar = Type::scalar(rng, PRIMITIVES);
            case.args.push(if rng.bool() {
                Type::pointer(rng, scalar)
            } else {
                scalar
            });
        }
        let top = if rng.bool() {
            Type::pointer(rng, top)
        } else {
            top
        };
        case.args.insert(rng.usize(..=case.args.len()), top);
        case
    }

    fn add_struct(&mut self, rng: &mut Rng, depth: usize) -> Type {
        let packed = rng.u8(..8) == 0;
        let mut fields = Vec::new();
        for number in 0..rng.usize(2..7) {
            let scalar = Type::scalar(rng, SCALARS.len());
            let ty = match if packed { 0 } else { rng.u8(..14) } {
                6 => Type::Leaf {
                    c: "Float4",
                    rust: "Lanes",
                    wrong: &["IntegerLanes"],
                },
                7 => Type::Leaf {
                    c: "Mode",
                    rust: "Speed",
                    wrong: &["Miscounted", "i32"],
                },
                8 => Type::Leaf {
                    c: "Cell",
                    rust: "[u32; 2]",
                    wrong: &["u32"],
                },
                9 | 10 if depth < 2 => self.add_struct(rng, depth + 1),
                11 if depth < 2 => Type::pointer(rng, scalar),
                12 if depth < 2 => {
                    let pointee = self.add_struct(rng, depth + 1);
                    Type::pointer(rng, pointee)
                }
                _ => scalar,
            };
            let is_array = rng.u8(..4) == 0;
            fields.push((
                number,
                if is_array {
                    Type::Array(Box::new(ty), rng.usize(1..4))
                } else {
                    ty
                },
            ));
        }
        if depth == 0 && !packed && rng.u8(..4) == 0 {
            fields.push((
                fields.len(),
                Type::pointer(rng, Type::Struct(self.structs.len())),
            ));
        }
        let align = (!packed && rng.u8(..5) == 0).then(|| 16 << rng.u32(..3));
        self.structs.push(Struct {
            fields,
            align,
            packed,
        });
        Type::Struct(self.structs.len() - 1)
    }

    /// The same case with one mistake in one struct.
    pub fn with_mutated_struct(&self, rng: &mut Rng) -> Self {
        let mut mutant = self.clone();
        let Struct {
            fields,
            align,
            packed,
        } = &mut mutant.structs[rng.usize(..self.structs.len())];
        let (at, count) = (rng.usize(..fields.len()), fields.len());
        match rng.u8(..8) {
            0 => fields.swap(at, (at + rng.usize(1..count)) % count),
            1 => fields[at].0 = count,
            2 => drop(fields.remove(at)),
            3 => fields.insert(at, (count, Type::scalar(rng, SCALARS.len()))),
            4 if !*packed => *align = Some(1 << 16),
            _ if fields[at].1.mutate(rng) => {}
            _ => return self.with_mutated_struct(rng),
        }
        mutant
    }

    /// The same case with one mistake in an argument that is not the struct.
    pub fn with_mutated_arg(&self, rng: &mut Rng) -> Self {
        let mut mutant = self.clone();
        let at = rng.usize(..self.args.len());
        match (rng.u8(..4), &mut mutant.args[at]) {
            (
                0,
                Type::Pointer {
                    mutable: mutable @ true,
                    ..
                },
            ) => *mutable = false,
            (1, Type::Leaf { .. }) => drop(mutant.args.remove(at)),
            (_, ty) => {
                if !ty.mutate(rng) {
                    return self.with_mutated_arg(rng);
                }
            }
        }
        mutant
    }

    /// The structs, whose names start with `prefix`, and the kernel `name`.
    pub fn c(&self, prefix: &str, name: &str) -> String {
        let mut text = String::new();
        for (
            index,
            Struct {
                fields,
                align,
                packed,
            },
        ) in self.structs.iter().enumerate()
        {
            let align = align.map_or(String::new(), |align| {
                format!("__attribute__((aligned({align})))")
            });
            let packed = if *packed {
                "__attribute__((packed))"
            } else {
                ""
            };
            let fields = fields
                .iter()
                .map(|(number, ty)| format!("{} someField{number}; ", ty.c(prefix)));
            writeln!(
                text,
                "struct {align}{packed} {prefix}S{index} {{ {}}};",
                fields.collect::<String>()
            )
            .unwrap();
        }
        let args: Vec<_> = self.args.iter().map(|ty| ty.c(prefix)).collect();
        text + &format!(
            "__attribute__((global)) void {name}({}) {{ __builtin_amdgcn_s_sleep(1); }}\n",
            args.join(", ")
        )
    }

    pub fn rust(&self, prefix: &str) -> String {
        let mut text = String::new();
        for (
            index,
            Struct {
                fields,
                align,
                packed,
            },
        ) in self.structs.iter().enumerate()
        {
            let align = align.map_or(String::new(), |align| format!(", align({align})"));
            let packed = if *packed { ", packed" } else { "" };
            let fields = fields
                .iter()
                .map(|(number, ty)| format!("some_field_{number}: {}, ", ty.rust(prefix)));
            writeln!(text, "#[derive(KernelArg)] #[repr(C{align}{packed})]").unwrap();
            writeln!(
                text,
                "pub struct {prefix}S{index} {{ {}}}",
                fields.collect::<String>()
            )
            .unwrap();
        }
        text
    }

    /// The manifest's `args`.
    pub fn args(&self, prefix: &str) -> Vec<String> {
        let declare = |(index, ty): (usize, &Type)| match ty {
            Type::Pointer {
                mutable: true,
                pointee,
            } => {
                format!("a{index}: *mut {}", pointee.rust(prefix))
            }
            Type::Pointer { pointee, .. } => format!("a{index}: *const {}", pointee.rust(prefix)),
            _ => format!("a{index}: {}", ty.rust(prefix)),
        };
        self.args.iter().enumerate().map(declare).collect()
    }

    pub fn struct_count(&self) -> usize {
        self.structs.len()
    }
}
