//! What an opcode does, as far as the analysis cares. It is worked out from the mnemonic.

use crate::decode::encoding::{Encoding, Role};

pub(crate) struct Meaning {
    pub effect: Effect,
    /// How it reads its first, second and third source.
    pub sources: [Reading; 3],
    /// How it reads the old value of its first operand, if it does.
    pub accumulator: Option<Reading>,
    /// What it does to the set of active lanes, if it writes `exec`.
    pub mask_change: MaskChange,
    /// Whether it writes `exec` without naming it.
    pub always_changes_mask: bool,
    /// Whether format fields decide how many registers its matrices take.
    pub has_matrix_formats: bool,
}

/// Where control goes, or what the result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// It writes no register, though it may have a `Dst` field.
    Nothing,
    Branch,
    ConditionalBranch,
    /// It goes to an address in registers.
    Jump,
    Call,
    End,
    Memory(Access),
    Move,
    MoveShortConstant,
    /// `v_pk_mov_b32`, which takes one register from each source.
    MovePair,
    /// It yields its first or its second source.
    Select,
    ReadLane,
    WriteLane,
    /// It writes its first source too.
    Swap,
    Add,
    AddShortConstant,
    AddThree,
    /// Compilers add by `or` where no bit can carry.
    Or,
    Subtract,
    SubtractReversed,
    /// It shifts its first source left by the second, and adds the third.
    ShiftAdd,
    /// It adds the product of two sources to the third.
    MultiplyAdd,
    And,
    /// It extends the sign of so many low bytes.
    Extend(u8),
    /// `amount_first` is true of the vector shifts, whose first source is the amount.
    ShiftRight {
        amount_first: bool,
    },
    ShiftLeft {
        amount_first: bool,
    },
    /// Its result is never part of a pointer.
    Arithmetic,
    /// Its result is some mix of the bits of its operands.
    Mix,
    /// Its result comes from memory or from the hardware.
    Unknown,
    /// It writes scalar registers that are chosen at run time.
    IndexedScalar,
    /// It writes vector registers that are chosen at run time, or makes other instructions do so.
    IndexedVector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// `size` is given if it copies so many bytes to the start of its result, as they are.
    Load {
        size: Option<u8>,
    },
    Store,
    Atomic,
}

/// What reading a value as this operand says about the value. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// Nothing: integers, floats and pointers all pass through bit operations and additions.
    Bits,
    Float(u8),
    /// Two floats of this size, which the `op_sel` bits choose.
    PackedFloats(u8),
    /// An `f16` or an `f32`, as the `op_sel` bits choose.
    MixedFloat,
    /// An integer that is multiplied.
    Factor(u8),
    /// An integer that is added to a product. Half a pointer can be too.
    Term,
    /// An integer that is shifted left by the operand `amount`, or added to what is.
    Scaled {
        size: u8,
        amount: Role,
    },
    /// One side of a test for equality.
    Matched(u8),
    /// One side of a test `lesser < greater` on integers, or of its opposite.
    Compared {
        size: u8,
        is_lesser: bool,
        signed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MaskChange {
    /// Some lanes stop, as at the start of an `if`.
    Narrow,
    /// The lanes that stopped last go on, as at the end of an `if`.
    Widen,
    /// Other lanes run, as at an `else`.
    Switch,
}

/// A mnemonic in parts: `v_cvt_f32_f16_e64` has the operation `cvt_f32` and the type `f16`.
struct Name<'a> {
    is_vector: bool,
    operation: &'a str,
    /// The type of the sources; empty if the last word is no type.
    source_type: &'a str,
}

impl<'a> Name<'a> {
    fn of(mnemonic: &'a str) -> Self {
        let stem = mnemonic.trim_end_matches("_e32").trim_end_matches("_e64");
        let (unit, rest) = stem.split_once('_').unwrap_or((stem, ""));
        let rest = rest.trim_start_matches("dual_");
        let (operation, source_type) = match rest.rsplit_once('_') {
            Some((operation, last)) if is_type(last) => (operation, last),
            _ => (rest, ""),
        };
        Self {
            is_vector: unit == "v",
            operation,
            source_type,
        }
    }

    fn starts_with_any(&self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.operation.starts_with(start))
    }

    fn is_float(&self) -> bool {
        matches!(self.source_type, "f16" | "f32" | "f64")
    }

    fn is_integer(&self) -> bool {
        self.source_type.starts_with(['i', 'u'])
    }

    /// The size of the source type in bytes, where 24 bits count as 4.
    fn size(&self) -> u8 {
        let digits = self.source_type.trim_start_matches(char::is_alphabetic);
        let bits: u16 = digits.parse().unwrap_or(32);
        (bits.next_power_of_two() / 8) as u8
    }
}

fn is_type(word: &str) -> bool {
    let digits = word.trim_start_matches(['b', 'f', 'i', 'u']);
    digits.len() < word.len() && digits.parse::<u16>().is_ok()
}

impl Meaning {
    pub fn of(mnemonic: &str, encoding: Encoding) -> Self {
        let name = Name::of(mnemonic);
        let memory_effect = memory_effect(&name, encoding);
        let mut meaning = Self {
            effect: memory_effect.unwrap_or_else(|| effect(&name, encoding)),
            sources: [Reading::Bits; 3],
            accumulator: None,
            mask_change: mask_change(&name),
            always_changes_mask: name.operation.ends_with("exec")
                || name.starts_with_any(&["cmpx", "setvskip"]),
            has_matrix_formats: mnemonic.ends_with("f8f6f4"),
        };
        if memory_effect.is_none() {
            meaning.sources = sources(&name);
            if name.starts_with_any(&["fmac", "mac", "cmpk", "addk", "mulk"]) {
                meaning.accumulator = Some(meaning.sources[0]);
            }
        }
        meaning
    }
}

fn memory_effect(name: &Name<'_>, encoding: Encoding) -> Option<Effect> {
    match encoding {
        Encoding::Smem | Encoding::Flat | Encoding::Global | Encoding::Mubuf => {}
        Encoding::Ds | Encoding::Scratch => return Some(Effect::Unknown),
        _ => return None,
    }
    let operation = name.operation.trim_start_matches("buffer_");
    Some(match operation.split('_').next() {
        Some("load") => Effect::Memory(Access::Load {
            size: load_size(name),
        }),
        Some("store") => Effect::Memory(Access::Store),
        Some("atomic") => Effect::Memory(Access::Atomic),
        _ => Effect::Unknown,
    })
}

fn load_size(name: &Name<'_>) -> Option<u8> {
    match name.operation {
        "load" if name.source_type == "b96" => Some(12),
        "load" => Some(name.size()),
        "load_ubyte" | "load_sbyte" => Some(1),
        "load_ushort" | "load_sshort" => Some(2),
        "load_dword" => Some(4),
        other => Some(4 * other.strip_prefix("load_dwordx")?.parse::<u8>().ok()?),
    }
}

fn effect(name: &Name<'_>, encoding: Encoding) -> Effect {
    if let Some(effect) = control_effect(name, encoding) {
        return effect;
    }
    let amount_first = name.is_vector;
    let is_whole = matches!(
        name.source_type,
        "b32" | "i32" | "u32" | "b64" | "i64" | "u64"
    );
    match name.operation {
        "movreld" if !name.is_vector => Effect::IndexedScalar,
        "movrelsd_2" if !name.is_vector => Effect::IndexedScalar,
        "movreld" | "movrelsd" | "movrelsd_2" | "swaprel" => Effect::IndexedVector,
        "movrels" | "getpc" | "getreg" | "sendmsg_rtn" => Effect::Unknown,
        "swap" | "permlane16_swap" | "permlane32_swap" => Effect::Swap,
        "sext_i32" => Effect::Extend(name.size()),
        "mad_u64" | "mad_i64" | "mad_co_u64" | "mad_co_i64" => Effect::MultiplyAdd,
        "mad_u32" | "mad_i32" => Effect::MultiplyAdd,
        _ if name.is_float() => Effect::Arithmetic,
        _ if name.starts_with_any(ARITHMETIC) => Effect::Arithmetic,
        _ if !is_whole => Effect::Mix,
        "mov" | "readfirstlane" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => Effect::Move,
        "movk" => Effect::MoveShortConstant,
        "pk_mov" => Effect::MovePair,
        "cndmask" | "cselect" => Effect::Select,
        "readlane" => Effect::ReadLane,
        "writelane" => Effect::WriteLane,
        "add" | "addc" | "add_co" | "addc_co" | "add_co_ci" | "add_nc" => Effect::Add,
        "addk" | "addk_co" => Effect::AddShortConstant,
        "add3" => Effect::AddThree,
        "or" | "or3" => Effect::Or,
        "sub" | "subb" | "sub_co" | "subb_co" | "sub_co_ci" | "sub_nc" => Effect::Subtract,
        _ if name.starts_with_any(&["subrev", "subbrev"]) => Effect::SubtractReversed,
        "lshl_add" | "lshl_or" => Effect::ShiftAdd,
        "and" => Effect::And,
        "lshr" | "lshrrev" | "ashr" | "ashrrev" => Effect::ShiftRight { amount_first },
        "lshl" | "lshlrev" => Effect::ShiftLeft { amount_first },
        _ => Effect::Mix,
    }
}

/// How the operations on integers start whose results are no part of a pointer.
const ARITHMETIC: &[&str] = &[
    "mul", "cmp", "cvt", "bfe", "bcnt", "mbcnt", "abs", "add_lshl", "dot", "mfma", "wmma",
];

fn control_effect(name: &Name<'_>, encoding: Encoding) -> Option<Effect> {
    Some(match name.operation {
        "branch" => Effect::Branch,
        "swappc" | "call" => Effect::Call,
        "code_end" | "illegal" => Effect::End,
        _ if name.starts_with_any(&["endpgm"]) => Effect::End,
        _ if name.starts_with_any(&["cbranch"]) && encoding == Encoding::Sopp => {
            Effect::ConditionalBranch
        }
        _ if name.starts_with_any(&["setpc", "rfe", "cbranch", "subvector"]) => Effect::Jump,
        _ if name.starts_with_any(&["set_gpr_idx"]) => Effect::IndexedVector,
        _ if name.starts_with_any(&["cmpk", "setreg", "waitcnt"]) => Effect::Nothing,
        _ if encoding == Encoding::Sopp => Effect::Nothing,
        _ => return None,
    })
}

fn mask_change(name: &Name<'_>) -> MaskChange {
    match name.operation {
        "and" | "andn2" | "and_not1" | "xor" | "and_saveexec" => MaskChange::Narrow,
        "or" | "or_saveexec" => MaskChange::Widen,
        _ if name.starts_with_any(&["cmpx"]) => MaskChange::Narrow,
        _ => MaskChange::Switch,
    }
}

fn sources(name: &Name<'_>) -> [Reading; 3] {
    if name.operation.contains("lshl") {
        shift_sources(name)
    } else if name.is_float() {
        float_sources(name)
    } else if name.is_integer() {
        integer_sources(name)
    } else {
        [Reading::Bits; 3]
    }
}

fn shift_sources(name: &Name<'_>) -> [Reading; 3] {
    let size = name.size();
    let by = |amount| Reading::Scaled { size, amount };
    match name.operation {
        "lshl" => [by(Role::Src1), Reading::Bits, Reading::Bits],
        "lshlrev" => [Reading::Bits, by(Role::Src0), Reading::Bits],
        "lshl_add" if size == 8 => [by(Role::Src1), Reading::Bits, Reading::Bits],
        "lshl_add" => [by(Role::Src1), Reading::Bits, by(Role::Src1)],
        "add_lshl" => [by(Role::Src2), by(Role::Src2), Reading::Bits],
        "lshl2_add" | "lshl3_add" | "lshl4_add" => [Reading::Term; 3],
        _ => [Reading::Bits; 3],
    }
}

fn float_sources(name: &Name<'_>) -> [Reading; 3] {
    /// Compilers pack any two halves with `v_pack_b32_f16`. The others mix types in one register.
    const SILENT: &[&str] = &[
        "pack",
        "dot",
        "mfma",
        "smfmac",
        "wmma",
        "swmmac",
        "interp",
        "cvt_scale",
        "cvt_hi",
    ];
    /// The later sources of these are integers.
    const FIRST_ONLY: &[&str] = &[
        "ldexp",
        "cmp_class",
        "cmpx_class",
        "trig_preop",
        "cvt_sr",
        "cvt_pk_u8",
        "cvt_pkaccum",
    ];
    let float = Reading::Float(name.size());
    if name.starts_with_any(SILENT) {
        [Reading::Bits; 3]
    } else if name.starts_with_any(FIRST_ONLY) {
        [float, Reading::Bits, Reading::Bits]
    } else if name.starts_with_any(&["fma_mix", "mad_mix"]) {
        [Reading::MixedFloat; 3]
    } else if name.starts_with_any(&["pk_"]) && name.operation != "pk_fmac" {
        [Reading::PackedFloats(name.size()); 3]
    } else {
        [float; 3]
    }
}

/// Code adds to the bits of floats, takes their maximum and converts them, so none of that counts.
fn integer_sources(name: &Name<'_>) -> [Reading; 3] {
    let size = name.size();
    // A 64-bit product that is cut to 32 bits may have any high halves.
    let factor = Reading::Factor(size.min(4));
    if name.starts_with_any(&["mul", "abs"]) {
        return [factor, factor, Reading::Bits];
    }
    if name.starts_with_any(&["mad"]) {
        return [factor, factor, Reading::Term];
    }

    let first_is_lesser = match name.operation.split_once('_') {
        Some(("cmp" | "cmpx" | "cmpk", "lt" | "ge")) => true,
        Some(("cmp" | "cmpx" | "cmpk", "gt" | "le")) => false,
        Some(("cmp" | "cmpx" | "cmpk", "eq" | "ne" | "lg")) => return [Reading::Matched(size); 3],
        _ => return [Reading::Bits; 3],
    };
    let signed = name.source_type.starts_with('i');
    let side = |is_lesser| Reading::Compared {
        size,
        is_lesser,
        signed,
    };
    [side(first_is_lesser), side(!first_is_lesser), Reading::Bits]
}
