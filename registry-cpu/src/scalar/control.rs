//! Branches, calls, barriers, waits and hints.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Family, Role};
use registry_machine_code::decode::operand::VCC;

use crate::alu::number::{Type, WORD};
use crate::checks::waits::Counter;
use crate::code::{Idleness, Run, Stop, on_registers};
use crate::fault::{Fault, FaultKind};
use crate::operand::Uniform;
use crate::wave::{Registers, Wave};

/// The most calls that a report can list. Deeper ones push the outermost out.
const MOST_CALLS: usize = 64;

/// The message that gives a wave's vector registers back just before it ends.
const DEALLOCATE_REGISTERS: u32 = 3;

/// The barrier of the whole block, as gfx12 numbers it.
const BLOCK_BARRIER: i32 = -1;

/// The instructions that only concern timing, caches, and counters of what is not modelled.
const HINTS: [&str; 15] = [
    "nop",
    "clause",
    "delay_alu",
    "setprio",
    "inst_prefetch",
    "wakeup",
    "version",
    "set_inst_prefetch_distance",
    "icache_inv",
    "waitcnt_depctr",
    "wait_alu",
    "waitcnt_expcnt",
    "wait_expcnt",
    "wait_samplecnt",
    "wait_bvhcnt",
];

/// Whether the instruction is one word that does nothing here.
pub fn is_hint(instruction: &Instruction) -> bool {
    let name = instruction.name().strip_prefix("s_");
    name.is_some_and(|name| HINTS.contains(&name))
}

/// Whether the instruction after it may not be the next that runs.
pub fn may_lead_elsewhere(instruction: &Instruction) -> bool {
    let name = instruction.name();
    let prefixes = [
        "s_branch",
        "s_cbranch",
        "s_setpc",
        "s_swappc",
        "s_call",
        "s_endpgm",
        "s_trap",
        "s_barrier",
    ];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

pub fn build(instruction: &Instruction) -> Option<Run> {
    let name = &instruction.name()[2..];
    let constant = instruction.short_constant();
    Some(match name {
        _ if is_hint(instruction) => on_registers(|_| {}),
        "sendmsg"
            if instruction.family >= Family::Gfx11 && constant as u32 == DEALLOCATE_REGISTERS =>
        {
            on_registers(|_| {})
        }
        "sendmsg" => Box::new(|_, _| Err(crate::spaces::call_of_the_host().into())),
        "sleep" => Box::new(|_, _| Err(Stop::Idle(Idleness::OnGrid))),
        "endpgm" => Box::new(|_, _| Err(Stop::Ended)),
        // The trap with the number 3 is for a debugger, and does nothing without one.
        "trap" if constant == 3 => on_registers(|_| {}),
        "trap" | "sethalt" | "code_end" => Box::new(|_, _| {
            let cause = "the kernel traps, as it does when an `assert` fails";
            Err(Fault::new(FaultKind::Trap, cause).into())
        }),
        "barrier" => Box::new(|wave, context| {
            context.block.barrier.signal(&mut wave.clock)?;
            Err(Stop::AtBarrier)
        }),
        "barrier_signal"
            if Uniform::of(instruction, Role::Src0, WORD)?
                == Uniform::Constant(BLOCK_BARRIER as u64) =>
        {
            Box::new(|wave, context| Ok(context.block.barrier.signal(&mut wave.clock)?))
        }
        "barrier_wait" if constant == BLOCK_BARRIER => Box::new(|_, _| Err(Stop::AtBarrier)),
        _ if name.starts_with("wait") => wait(instruction, name)?,
        _ => return branch(instruction, name).or_else(|| jump(instruction, name)),
    })
}

fn wait(instruction: &Instruction, name: &str) -> Option<Run> {
    use Counter::{Lds, Loads, Scalar, Stores};
    let field = |start, count| instruction.field(start, count) as usize;
    let whole = field(0, 16);
    // Some add a register to their count.
    if Uniform::of(instruction, Role::Dst, WORD)? != Uniform::ZERO {
        return None;
    }
    let counts = match name {
        "waitcnt" => {
            let (loads, others) = match instruction.family {
                Family::Gfx11 => (field(10, 6), field(4, 6)),
                Family::Gfx10 => (field(0, 4) | field(14, 2) << 4, field(8, 6)),
                Family::Gfx12 => return None,
                _ => (field(0, 4) | field(14, 2) << 4, field(8, 4)),
            };
            vec![(Loads, loads), (Lds, others), (Scalar, others)]
        }
        "waitcnt_vmcnt" | "wait_loadcnt" => vec![(Loads, whole)],
        "waitcnt_vscnt" | "wait_storecnt" => vec![(Stores, whole)],
        "waitcnt_lgkmcnt" => vec![(Lds, whole), (Scalar, whole)],
        "wait_dscnt" => vec![(Lds, whole)],
        "wait_kmcnt" => vec![(Scalar, whole)],
        "wait_loadcnt_dscnt" => vec![(Loads, field(8, 6)), (Lds, field(0, 6))],
        "wait_storecnt_dscnt" => vec![(Stores, field(8, 6)), (Lds, field(0, 6))],
        "wait_idle" => vec![(Loads, 0), (Stores, 0), (Lds, 0), (Scalar, 0)],
        _ => return None,
    };
    Some(Box::new(move |wave, context| {
        for &(counter, left) in &counts {
            wave.waits.wait(counter, left);
        }
        context.block.lds.forget_finished_loads(wave);
        Ok(())
    }))
}

fn branch(instruction: &Instruction, name: &str) -> Option<Run> {
    let target = branch_target(instruction);
    macro_rules! when {
        ($is_taken:expr) => {
            on_registers(move |registers| {
                let is_taken: fn(&Registers) -> bool = $is_taken;
                if is_taken(registers) {
                    registers.pc = target;
                }
            })
        };
    }
    Some(match name {
        "branch" => when!(|_| true),
        "cbranch_scc0" => when!(|it| !it.scc),
        "cbranch_scc1" => when!(|it| it.scc),
        "cbranch_vccz" => when!(|it| it.mask(VCC) == 0),
        "cbranch_vccnz" => when!(|it| it.mask(VCC) != 0),
        "cbranch_execz" => when!(|it| it.exec() == 0),
        "cbranch_execnz" => when!(|it| it.exec() != 0),
        _ => return None,
    })
}

/// Where a branch leads, as an address in the code object.
pub fn branch_target(instruction: &Instruction) -> u64 {
    u64::from(instruction.end()).wrapping_add_signed(4 * i64::from(instruction.short_constant()))
}

/// The instructions that keep an address of code in registers, where it is one on the device.
fn jump(instruction: &Instruction, name: &str) -> Option<Run> {
    let saved = instruction.operand(Role::Dst).map(|operand| operand.first);
    let target = Uniform::of(instruction, Role::Src0, Type::Unsigned(64))?;
    Some(match name {
        "getpc_b64" => {
            let saved = saved?;
            Box::new(move |wave, context| {
                wave.registers
                    .set(saved, 2, context.code_base + wave.registers.pc);
                Ok(())
            })
        }
        "setpc_b64" => Box::new(move |wave, context| {
            wave.registers.pc = target.read(&wave.registers).wrapping_sub(context.code_base);
            if wave.returns.last() == Some(&wave.registers.pc) {
                wave.returns.pop();
            }
            Ok(())
        }),
        "swappc_b64" => {
            let saved = saved?;
            Box::new(move |wave, context| {
                let target = target.read(&wave.registers).wrapping_sub(context.code_base);
                call(wave, target, saved, context.code_base);
                Ok(())
            })
        }
        "call_b64" => {
            let (saved, target) = (saved?, branch_target(instruction));
            Box::new(move |wave, context| {
                call(wave, target, saved, context.code_base);
                Ok(())
            })
        }
        _ => return None,
    })
}

fn call(wave: &mut Wave, target: u64, saved: u16, code_base: u64) {
    if wave.returns.len() == MOST_CALLS {
        wave.returns.remove(0);
    }
    wave.returns.push(wave.registers.pc);
    wave.registers.set(saved, 2, code_base + wave.registers.pc);
    wave.registers.pc = target;
}
