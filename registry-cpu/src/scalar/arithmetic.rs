//! Scalar arithmetic on integers and bits, and scalar comparisons.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Encoding, Role};
use registry_machine_code::decode::operand::{EXEC, NULL};

use crate::alu::Mnemonic;
use crate::alu::compare::Condition;
use crate::alu::number::{Type, WORD};
use crate::code::{Run, on_registers};
use crate::operand::Uniform;

/// What an instruction works on. The sources are extended to 64 bits, as their type says.
#[derive(Clone, Copy)]
struct Values {
    a: u64,
    b: u64,
    /// The result's old value.
    old: u64,
    /// The width of the sources.
    bits: u64,
    scc: bool,
}

/// What becomes of `scc`.
enum Scc {
    Kept,
    NotZero,
    Is(bool),
}

struct Operands {
    a: Uniform,
    b: Uniform,
    old: Uniform,
    ty: Type,
    result: u16,
    result_registers: usize,
}

pub fn build(instruction: &Instruction, mnemonic: &Mnemonic) -> Option<Run> {
    let stem = mnemonic.stem.as_str();
    let operands = Operands::of(instruction, mnemonic)?;
    if let Some(word) = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpk_")) {
        return Some(operands.compare(Condition::parse(word)?));
    }
    if let Some(stem) = stem.strip_suffix("_saveexec") {
        return Some(operands.change_exec(logic(stem)?, true));
    }
    if let Some(stem) = stem.strip_suffix("_wrexec") {
        return Some(operands.change_exec(logic(stem)?, false));
    }
    if let Some(logic) = logic(stem) {
        return Some(operands.run(move |it| (logic(it.a, it.b), Scc::NotZero)));
    }
    arithmetic(stem, &operands).or_else(|| bit_fields(stem, &operands))
}

fn logic(stem: &str) -> Option<fn(u64, u64) -> u64> {
    Some(match stem {
        "and" => |a, b| a & b,
        "or" => |a, b| a | b,
        "xor" => |a, b| a ^ b,
        "nand" => |a, b| !(a & b),
        "nor" => |a, b| !(a | b),
        "xnor" => |a, b| !(a ^ b),
        "andn1" | "and_not0" => |a, b| !a & b,
        "andn2" | "and_not1" => |a, b| a & !b,
        "orn1" | "or_not0" => |a, b| !a | b,
        "orn2" | "or_not1" => |a, b| a | !b,
        "not" => |a, _| !a,
        _ => return None,
    })
}

fn arithmetic(stem: &str, operands: &Operands) -> Option<Run> {
    let overflowing = |sum: u64| (sum, Scc::Is(sum as i32 as u64 != sum));
    let carrying = |sum: u64| (sum, Scc::Is(sum >> 32 != 0));
    let (is_signed, is_wide) = (operands.ty.is_signed(), operands.ty.bits() == 64);
    Some(match stem {
        "mov" | "movk" | "sext" => operands.run(|it| (it.a, Scc::Kept)),
        "cmov" | "cmovk" => operands.run(|it| (if it.scc { it.a } else { it.old }, Scc::Kept)),
        "cselect" => operands.run(|it| (if it.scc { it.a } else { it.b }, Scc::Kept)),
        "add" if is_wide => operands.run(|it| (it.a.wrapping_add(it.b), Scc::Kept)),
        "sub" if is_wide => operands.run(|it| (it.a.wrapping_sub(it.b), Scc::Kept)),
        "add" | "add_co" | "addk" | "addk_co" if is_signed => {
            operands.run(move |it| overflowing(it.a.wrapping_add(it.b)))
        }
        "sub" | "sub_co" if is_signed => {
            operands.run(move |it| overflowing(it.a.wrapping_sub(it.b)))
        }
        "add" | "add_co" => operands.run(move |it| carrying(it.a + it.b)),
        "sub" | "sub_co" => operands.run(move |it| carrying(it.a.wrapping_sub(it.b))),
        "addc" | "add_co_ci" => operands.run(move |it| carrying(it.a + it.b + u64::from(it.scc))),
        "subb" | "sub_co_ci" => {
            operands.run(move |it| carrying(it.a.wrapping_sub(it.b + u64::from(it.scc))))
        }
        "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
            let shift = stem.as_bytes()[4] - b'0';
            operands.run(move |it| carrying((it.a << shift) + it.b))
        }
        "mul" | "mulk" => operands.run(|it| (it.a.wrapping_mul(it.b), Scc::Kept)),
        "mul_hi" => operands.run(|it| (it.a.wrapping_mul(it.b) >> 32, Scc::Kept)),
        "min" => operands.run(|it| choose(it, (it.a as i64) < it.b as i64)),
        "max" => operands.run(|it| choose(it, it.a as i64 >= it.b as i64)),
        "abs" => operands.run(|it| ((it.a as i64).unsigned_abs(), Scc::NotZero)),
        "absdiff" => operands.run(|it| {
            (
                (it.a.wrapping_sub(it.b) as i32).unsigned_abs().into(),
                Scc::NotZero,
            )
        }),
        _ => return None,
    })
}

fn choose(values: Values, takes_first: bool) -> (u64, Scc) {
    (
        if takes_first { values.a } else { values.b },
        Scc::Is(takes_first),
    )
}

fn bit_fields(stem: &str, operands: &Operands) -> Option<Run> {
    let is_signed = operands.ty.is_signed();
    Some(match stem {
        "lshl" => operands.run(|it| (it.a << it.position(it.b), Scc::NotZero)),
        "lshr" => operands.run(|it| (it.a >> it.position(it.b), Scc::NotZero)),
        "ashr" => operands.run(|it| ((it.a as i64 >> it.position(it.b)) as u64, Scc::NotZero)),
        "bfm" => operands.run(|it| {
            (
                ((1 << it.position(it.a)) - 1) << it.position(it.b),
                Scc::Kept,
            )
        }),
        "bfe" => operands.run(move |it| (it.extract(is_signed), Scc::NotZero)),
        "brev" => operands.run(|it| (it.a.reverse_bits() >> (64 - it.bits), Scc::Kept)),
        "bcnt0" => operands.run(|it| (it.bits - u64::from(it.a.count_ones()), Scc::NotZero)),
        "bcnt1" => operands.run(|it| (it.a.count_ones().into(), Scc::NotZero)),
        "ff0" => operands.run(|it| it.found(it.a.trailing_ones())),
        "ff1" | "ctz" => operands.run(|it| it.found(it.a.trailing_zeros())),
        "flbit" | "cls" if is_signed => {
            operands.run(|it| it.highest_bit(it.a ^ (it.a as i64 >> 63) as u64))
        }
        "flbit" | "clz" => operands.run(|it| it.highest_bit(it.a)),
        "bitset0" => operands.run(|it| (it.old & !(1 << it.position(it.a)), Scc::Kept)),
        "bitset1" => operands.run(|it| (it.old | 1 << it.position(it.a), Scc::Kept)),
        "bitcmp0" => operands.run(|it| (0, Scc::Is(it.a >> it.position(it.b) & 1 == 0))),
        "bitcmp1" => operands.run(|it| (0, Scc::Is(it.a >> it.position(it.b) & 1 != 0))),
        "pack_ll" => operands.run(|it| (it.a & 0xffff | it.b << 16, Scc::Kept)),
        "pack_lh" => operands.run(|it| (it.a & 0xffff | it.b & 0xffff_0000, Scc::Kept)),
        "pack_hl" => operands.run(|it| (it.a >> 16 | it.b << 16, Scc::Kept)),
        "pack_hh" => operands.run(|it| (it.a >> 16 | it.b & 0xffff_0000, Scc::Kept)),
        "wqm" => operands.run(|it| {
            let any_of_four = it.a | it.a >> 1 | it.a >> 2 | it.a >> 3;
            ((any_of_four & 0x1111_1111_1111_1111) * 15, Scc::NotZero)
        }),
        _ => return None,
    })
}

impl Values {
    /// The number of a bit wraps around at the width.
    #[inline(always)]
    fn position(self, number: u64) -> u64 {
        number & (self.bits - 1)
    }

    /// A search for a bit gives all ones if there is none.
    fn found(self, position: u32) -> (u64, Scc) {
        let position = u64::from(position);
        (
            if position < self.bits {
                position
            } else {
                u64::MAX
            },
            Scc::Kept,
        )
    }

    fn highest_bit(self, value: u64) -> (u64, Scc) {
        self.found((value << (64 - self.bits)).leading_zeros())
    }

    /// The field of `a` whose start and width are in the halves of `b`.
    fn extract(self, is_signed: bool) -> u64 {
        let start = self.position(self.b);
        match (self.b >> 16 & 0x7f).min(64) as u8 {
            0 => 0,
            width if is_signed => Type::Signed(width).extend((self.a as i64 >> start) as u64),
            width => Type::Unsigned(width).extend(self.a >> start),
        }
    }
}

impl Operands {
    fn of(instruction: &Instruction, mnemonic: &Mnemonic) -> Option<Self> {
        let ty = if mnemonic.stem.starts_with("pack") {
            WORD
        } else {
            mnemonic.source
        };
        let result = instruction.operand(Role::Dst);
        let mut operands = Self {
            a: Uniform::of(instruction, Role::Src0, ty)?,
            b: Uniform::of(instruction, Role::Src1, ty)?,
            old: Uniform::of(instruction, Role::Dst, ty)?,
            ty,
            result: result.map_or(NULL, |operand| operand.first),
            result_registers: result.map_or(1, |operand| operand.count.into()),
        };
        if instruction.opcode.encoding == Encoding::Sopk {
            let constant = Uniform::Constant(match ty.is_signed() {
                true => instruction.short_constant() as u64,
                false => instruction.field(0, 16).into(),
            });
            (operands.a, operands.b) = match mnemonic.stem.ends_with("movk") {
                true => (constant, Uniform::ZERO),
                false => (operands.old, constant),
            };
        }
        Some(operands)
    }

    fn run(&self, compute: impl Fn(Values) -> (u64, Scc) + Send + Sync + 'static) -> Run {
        let Self {
            a,
            b,
            old,
            ty,
            result,
            result_registers,
        } = *self;
        let (bits, unused_bits) = (ty.bits().into(), 64 - 32 * result_registers);
        on_registers(move |registers| {
            let (value, scc) = compute(Values {
                a: ty.extend(a.read(registers)),
                b: ty.extend(b.read(registers)),
                old: old.read(registers),
                bits,
                scc: registers.scc,
            });
            registers.set(result, result_registers, value);
            match scc {
                Scc::Kept => {}
                Scc::NotZero => registers.scc = value << unused_bits != 0,
                Scc::Is(scc) => registers.scc = scc,
            }
        })
    }

    fn compare(&self, condition: Condition) -> Run {
        let Self { a, b, ty, .. } = *self;
        on_registers(move |registers| {
            let (a, b) = (ty.extend(a.read(registers)), ty.extend(b.read(registers)));
            registers.scc = match ty {
                Type::Signed(_) => condition.holds(a as i64, b as i64),
                Type::Unsigned(_) => condition.holds(a, b),
                Type::F32 if registers.mode.flushes_f32_sources() => {
                    let flushed = |bits| crate::alu::number::flush(f32::from_bits(bits as u32));
                    condition.holds(flushed(a), flushed(b))
                }
                _ => condition.holds(ty.value(a), ty.value(b)),
            };
        })
    }

    /// Combines the source with `exec`. The result is the old `exec` if `saves`, and else the new.
    fn change_exec(&self, logic: fn(u64, u64) -> u64, saves: bool) -> Run {
        let Self {
            a,
            ty,
            result,
            result_registers,
            ..
        } = *self;
        on_registers(move |registers| {
            let old = registers.pair(EXEC);
            let new = ty.extend(logic(a.read(registers), old));
            registers.scc = new != 0;
            registers.set(EXEC, result_registers, new);
            registers.set(result, result_registers, if saves { old } else { new });
        })
    }
}
