//! The vector unit. An arithmetic instruction becomes one or two steps, each a rule with its
//! sources and its result. Modifiers only change how a step is built, and no rule knows of them.

mod dpp;
mod matrix;
mod modifiers;
mod movement;
mod shortcut;
mod step;

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::instruction::Extension;

use crate::code::{Hardware, Run, Stop, on_registers};
use crate::fault::{Fault, FaultKind};
use crate::wave::Mode;
use dpp::Shuffle;
use shortcut::Shortcut;
pub use step::Workspace;
use step::{Step, Target};

/// Builds an instruction, or both halves of a dual one. `None` if anything is not modelled.
pub fn build(halves: &[Instruction], hardware: &Hardware) -> Option<Run> {
    let instruction = &halves[0];
    let name = instruction.name();
    if name == "v_nop" {
        return Some(on_registers(|_| {}));
    }
    if name.starts_with("v_mfma") || name.starts_with("v_wmma") {
        return matrix::build(instruction, hardware).map(without_index);
    }
    if let Some(run) = movement::build(instruction) {
        return Some(run);
    }

    let mut steps = Vec::new();
    for half in halves {
        steps.extend(modifiers::steps(half, hardware)?);
    }
    let shuffle = match instruction.extension {
        Some(Extension::Dpp)
            if instruction.name().starts_with("v_pk_") && instruction.operands[0].count > 1 =>
        {
            return None;
        }
        Some(Extension::Dpp) => Some(Shuffle::of(instruction)?),
        _ => None,
    };
    match steps.len() {
        1 => Some(of_steps::<1>(
            steps.try_into().ok()?,
            shuffle,
            hardware.wave_size,
        )),
        _ => Some(of_steps::<2>(
            steps.try_into().ok()?,
            shuffle,
            hardware.wave_size,
        )),
    }
}

fn of_steps<const N: usize>(steps: [Step; N], shuffle: Option<Shuffle>, wave_size: u32) -> Run {
    let mode_bits = steps.iter().fold(0, |bits, step| bits | step.mode_bits());
    if let Some(shuffle) = shuffle {
        return without_index(Box::new(move |wave, context| {
            check_mode(wave.registers.mode, mode_bits)?;
            let mask = shuffle.apply(&wave.registers, context.workspace);
            step::run(&steps, &mut wave.registers, context.workspace, mask);
            Ok(())
        }));
    }
    // An instruction with a scalar result runs whatever `exec` is, as one lane.
    let is_scalar = steps[0]
        .result
        .is_some_and(|result| matches!(result.target, Target::Scalar(_)));
    let shortcuts: Option<Vec<_>> = steps.iter().map(Shortcut::of).collect();
    let in_full: Run = Box::new(move |wave, context| {
        check_mode(wave.registers.mode, mode_bits)?;
        let mask = if is_scalar { 1 } else { wave.registers.exec() };
        step::run(&steps, &mut wave.registers, context.workspace, mask);
        Ok(())
    });
    match shortcuts.and_then(|all| all.try_into().ok()) {
        Some(shortcuts) if wave_size == 32 => by_shortcut::<N, 1>(shortcuts, in_full),
        Some(shortcuts) => by_shortcut::<N, 2>(shortcuts, in_full),
        None => in_full,
    }
}

// A closure has the processor's features of the function that makes it, so the choice is made once.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn by_shortcut<const N: usize, const HALVES: usize>(shortcuts: [Shortcut; N], in_full: Run) -> Run {
    Box::new(move |wave, context| {
        if !Shortcut::applies(&wave.registers) {
            return in_full(wave, context);
        }
        shortcut::run::<N, HALVES>(&shortcuts, &mut wave.registers, context.workspace);
        Ok(())
    })
}

#[inline(always)]
fn check_mode(mode: Mode, bits_that_matter: u32) -> Result<(), Stop> {
    match mode.departures() & bits_that_matter {
        0 => Ok(()),
        departures => Err(unmodelled_mode(departures)),
    }
}

#[cold]
fn unmodelled_mode(departures: u32) -> Stop {
    let mode = if departures & (Mode::F32_ROUNDING | Mode::OTHER_ROUNDING) != 0 {
        "rounds other than to nearest"
    } else if departures & Mode::OTHER_SUBNORMALS != 0 {
        "flushes subnormal `f16` and `f64` to zero"
    } else {
        "clamps narrow floats that overflow"
    };
    Fault::new(
        FaultKind::Unsupported,
        format_args!("it computes in a mode that {mode}"),
    )
    .into()
}

/// For code that does not apply gfx9's register index. To ignore it would give wrong numbers.
fn without_index(run: Run) -> Run {
    Box::new(move |wave, context| {
        if wave.registers.is_indexing {
            let cause = "this instruction is run with a register index (`s_set_gpr_idx_on`)";
            return Err(Fault::new(FaultKind::Unsupported, cause).into());
        }
        run(wave, context)
    })
}
