//! What an opcode does, as far as following parameters cares. It is worked out from its words.

use registry_model::claim::Kind;

#[derive(Clone, Copy)]
pub struct Opcode {
    pub operation: Operation,
    /// The type of its sources: the last that it names.
    pub source: Type,
    /// The type of its result, unless that is a predicate.
    pub result: Type,
    pub space: Space,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Load,
    Store,
    /// `atom` or `red`.
    Atomic,
    Move,
    /// `selp`: it yields its first or its second source.
    Select,
    /// `cvta`: it turns an address of one space into one of another.
    ConvertAddress,
    /// It cuts or extends an integer.
    Resize,
    /// Any other conversion.
    Convert,
    Add,
    Subtract,
    /// The whole product, or its low half.
    Multiply,
    /// The same, added to a third source.
    MultiplyAdd,
    /// A quotient, a remainder, or another product.
    Divide,
    ShiftLeft,
    ShiftRight,
    And,
    /// A test for equality.
    Match,
    /// Any other test.
    Compare,
    /// `min` or `max`.
    Extreme,
    /// Any other computation on floats.
    FloatMath,
    /// Its result is some mix of the bits of its sources.
    Mix,
    /// It goes elsewhere, and touches no value.
    Branch,
    /// It may do anything with its operands.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    /// In bytes.
    pub size: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Bits,
    Signed,
    Unsigned,
    /// With the kind of claim that such an operand supports, if there is one.
    Float(Option<Kind>),
}

/// The state space of an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// None is named, so the address may be of any.
    Generic,
    Global,
    Param,
    /// Shared, local or constant memory.
    Other,
}

impl Opcode {
    pub fn of(text: &str) -> Self {
        let mut words = text.split('.');
        let stem = words.next().unwrap_or_default();
        let modifiers: Vec<&str> = words.collect();
        let mut types = modifiers.iter().filter_map(|word| Type::of(word));
        let mut result = types.next().unwrap_or(Type::NONE);
        let source = types.next_back().unwrap_or(result);
        if modifiers.contains(&"wide") {
            result.size *= 2;
        }
        let space = modifiers.iter().find_map(|word| Space::of(word));
        let has_floats = source.is_float() || result.is_float();
        Self {
            operation: Operation::of(stem, &modifiers, has_floats),
            source,
            result,
            space: space.unwrap_or(Space::Generic),
        }
    }
}

impl Operation {
    fn of(stem: &str, modifiers: &[&str], has_floats: bool) -> Self {
        let has = |word| modifiers.contains(&word);
        match stem {
            "mov" if has("v2") || has("v4") => Self::Mix,
            "ld" | "ldu" => Self::Load,
            "st" if !has("async") && !has("bulk") => Self::Store,
            "atom" | "red" if !has("async") => Self::Atomic,
            "mov" => Self::Move,
            "selp" => Self::Select,
            "cvta" => Self::ConvertAddress,
            "cvt" if has_floats || has("sat") => Self::Convert,
            "cvt" => Self::Resize,
            "setp" | "set" if has("eq") || has("ne") => Self::Match,
            "setp" | "set" | "testp" => Self::Compare,
            "add" | "sub" | "mul" | "mad" | "fma" | "div" | "min" | "max" | "abs" | "neg"
            | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" | "copysign"
                if has_floats =>
            {
                Self::FloatMath
            }
            "add" if !has("sat") => Self::Add,
            "sub" if !has("sat") => Self::Subtract,
            "mul" if !has("hi") => Self::Multiply,
            "mad" if !has("hi") => Self::MultiplyAdd,
            "mul" | "mul24" | "div" | "rem" => Self::Divide,
            "shl" => Self::ShiftLeft,
            "shr" => Self::ShiftRight,
            "and" => Self::And,
            "min" | "max" => Self::Extreme,
            "add" | "sub" | "addc" | "subc" | "mad" | "mad24" | "madc" | "abs" | "neg" | "or"
            | "xor" | "not" | "cnot" | "lop3" | "shf" | "prmt" | "bfe" | "bfi" | "bfind"
            | "brev" | "clz" | "popc" | "sad" | "dp2a" | "dp4a" | "slct" | "shfl" => Self::Mix,
            "bra" | "ret" | "exit" => Self::Branch,
            _ => Self::Unknown,
        }
    }
}

impl Type {
    const NONE: Self = Self {
        class: Class::Bits,
        size: 0,
    };

    fn of(word: &str) -> Option<Self> {
        let (class, size) = match word {
            "f16" => (Class::Float(Some(Kind::F16)), 2),
            "f32" => (Class::Float(Some(Kind::F32)), 4),
            "f64" => (Class::Float(Some(Kind::F64)), 8),
            "bf16" | "e4m3x2" | "e5m2x2" | "e2m3x2" | "e3m2x2" | "ue8m0x2" => {
                (Class::Float(None), 2)
            }
            "f16x2" | "bf16x2" | "tf32" => (Class::Float(None), 4),
            "f32x2" => (Class::Float(None), 8),
            _ => return Self::integer(word),
        };
        Some(Self { class, size })
    }

    fn integer(word: &str) -> Option<Self> {
        let (class, bits) = word.split_at_checked(1)?;
        let class = match class {
            "b" => Class::Bits,
            "s" => Class::Signed,
            "u" => Class::Unsigned,
            _ => return None,
        };
        let size = match bits {
            "8" => 1,
            "16" => 2,
            "32" => 4,
            "64" => 8,
            "128" => 16,
            _ => return None,
        };
        Some(Self { class, size })
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float(_))
    }
}

impl Space {
    fn of(word: &str) -> Option<Self> {
        match word.split("::").next()? {
            "global" => Some(Self::Global),
            "param" => Some(Self::Param),
            "shared" | "local" | "const" => Some(Self::Other),
            _ => None,
        }
    }

    /// Whether a pointer among the parameters can lead there.
    pub fn may_be_global(self) -> bool {
        matches!(self, Self::Generic | Self::Global)
    }
}
