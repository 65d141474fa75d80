//! What a memory instruction does at each address, by the words of its mnemonic.

use crate::alu::number::{Fp8Flavour, Type, WORD};
use crate::checks::order::AccessKind;

/// The new value, from the old one, two operands and their type.
pub type AtomicRule = fn(u64, u64, u64, Type) -> u64;

#[derive(Clone, Copy)]
pub struct Access {
    pub action: Action,
    /// The bytes at each address.
    pub size: usize,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// `half` is the shift of the 16 bits that a `d16` load fills.
    Load { is_signed: bool, half: Option<u32> },
    /// `shift` is where the data starts in its register.
    Store { shift: u32 },
    Atomic {
        rule: AtomicRule,
        ty: Type,
        kind: AccessKind,
    },
}

/// Words that make an instruction something other than its verb says.
const UNMODELLED: [&str; 7] = ["format", "tr", "addtid", "block", "gs", "src2", "ordered"];

impl Access {
    /// `words` are those after the first, such as `["atomic", "add", "x2"]`.
    pub fn parse(words: &[&str]) -> Option<Self> {
        let has = |word| words.contains(&word);
        if UNMODELLED.into_iter().any(has) {
            return None;
        }
        let ty = words
            .iter()
            .rev()
            .find_map(|word| type_of(word))
            .unwrap_or(WORD);
        let size = words
            .iter()
            .find_map(|word| whole_words(word))
            .unwrap_or(ty.bits() as usize / 8);
        let shift = if has("hi") { 16 } else { 0 };
        let action = match *words.iter().find(|&&word| word != "atomic")? {
            "load" | "read" | "read2" | "read2st64" => Action::Load {
                is_signed: ty.is_signed(),
                half: has("d16").then_some(shift),
            },
            "store" | "write" | "write2" | "write2st64" => Action::Store { shift },
            _ if has("2addr") => return None,
            "pk" => {
                let action = Action::Atomic {
                    rule: add_pairs,
                    ty,
                    kind: AccessKind::Update,
                };
                return Some(Self { action, size: 4 });
            }
            verb => atomic(if has("clamp") { "csub" } else { verb }, ty)?,
        };
        Some(Self { action, size })
    }
}

fn type_of(word: &str) -> Option<Type> {
    match word {
        "byte" | "ubyte" => Some(Type::Unsigned(8)),
        "sbyte" => Some(Type::Signed(8)),
        "short" | "ushort" => Some(Type::Unsigned(16)),
        "sshort" => Some(Type::Signed(16)),
        "x2" => Some(Type::Unsigned(64)),
        _ => Type::parse(word, Fp8Flavour::Ocp),
    }
}

/// The bytes that a word such as `dwordx2` or `b512` names.
fn whole_words(word: &str) -> Option<usize> {
    match word.strip_prefix("dword") {
        Some("") => Some(4),
        Some(count) => Some(4 * count.strip_prefix('x')?.parse::<usize>().ok()?),
        None => Some(word.strip_prefix('b')?.parse::<usize>().ok()? / 8),
    }
}

fn atomic(verb: &str, mut ty: Type) -> Option<Action> {
    // Older mnemonics have the type's letter in their verb.
    let verb = match verb {
        "smin" | "smax" => {
            ty = Type::Signed(ty.bits() as u8);
            &verb[1..]
        }
        "fmin" | "fmax" => {
            ty = if ty.bits() == 64 {
                Type::F64
            } else {
                Type::F32
            };
            &verb[1..]
        }
        "umin" | "umax" => &verb[1..],
        _ => verb,
    };
    let rule: AtomicRule = match verb {
        "add" if ty.is_float() => |old, a, _, ty| ty.encode(ty.value(old) + ty.value(a)),
        "min" if ty.is_float() => |old, a, _, ty| choose_float(old, a, ty, f64::lt),
        "max" if ty.is_float() => |old, a, _, ty| choose_float(old, a, ty, f64::gt),
        _ if ty.is_float() => return None,
        "swap" | "wrxchg" | "storexchg" => |_, new, _, _| new,
        "cmpswap" | "cmpstore" => |old, new, expected, _| if old == expected { new } else { old },
        // The older name has its operands the other way round.
        "cmpst" => |old, expected, new, _| if old == expected { new } else { old },
        "add" => |old, a, _, _| old.wrapping_add(a),
        "sub" => |old, a, _, _| old.wrapping_sub(a),
        "rsub" => |old, a, _, _| a.wrapping_sub(old),
        "csub" => |old, a, _, _| old.saturating_sub(a),
        "cond" => |old, a, _, _| old.checked_sub(a).unwrap_or(old),
        "and" => |old, a, _, _| old & a,
        "or" => |old, a, _, _| old | a,
        "xor" => |old, a, _, _| old ^ a,
        "mskor" => |old, mask, a, _| old & !mask | a,
        "inc" => |old, limit, _, _| if old >= limit { 0 } else { old + 1 },
        "dec" => |old, limit, _, _| {
            if old == 0 || old > limit {
                limit
            } else {
                old - 1
            }
        },
        "min" if ty.is_signed() => {
            |old, a, _, ty| (ty.extend(old) as i64).min(ty.extend(a) as i64) as u64
        }
        "max" if ty.is_signed() => {
            |old, a, _, ty| (ty.extend(old) as i64).max(ty.extend(a) as i64) as u64
        }
        "min" => |old, a, _, _| old.min(a),
        "max" => |old, a, _, _| old.max(a),
        _ => return None,
    };
    let kind = match verb {
        "swap" | "wrxchg" | "storexchg" => AccessKind::Exchange,
        "cmpswap" | "cmpstore" | "cmpst" => AccessKind::CompareAndSwap,
        _ => AccessKind::Update,
    };
    Some(Action::Atomic { rule, ty, kind })
}

/// `new` if it `wins` over `old`, or that is NaN. Negative zero is less than zero.
fn choose_float(old: u64, new: u64, ty: Type, wins: fn(&f64, &f64) -> bool) -> u64 {
    let (old_value, new_value) = (ty.value(old), ty.value(new));
    let wins_by_sign = old_value == new_value && wins(&new_value.signum(), &old_value.signum());
    if wins(&new_value, &old_value) || wins_by_sign || old_value.is_nan() {
        new
    } else {
        old
    }
}

fn add_pairs(old: u64, a: u64, _: u64, ty: Type) -> u64 {
    let sum = |shift: u32| ty.encode(ty.value(old >> shift) + ty.value(a >> shift)) << shift;
    sum(0) | sum(16)
}
