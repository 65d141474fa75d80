//! Runs calls with a kernel's code for one target, within a budget of steps.

use std::ops::RangeInclusive;
use std::sync::Arc;

use registry_cpu::{Argument, Extent, Fault, FaultKind, Launch, Memory, Module};
use registry_model::code::{Entry, Object};
use registry_model::contract::BUFFER_ALIGNMENT;
use registry_model::finding::Code;
use registry_model::leaf::Class;
use registry_model::types::Scalar;

use super::Tally;
use super::call::{Call, Shape, contents_of};
use super::contents::{FLOATS, float_bits};
use super::inputs::{Inputs, Kind};
use super::search::{Calls, shrink};

/// The instructions of waves that the trials of one kernel may take as one target. Making a failed
/// call smaller may take as many again.
const BUDGET: u64 = 4 << 20;

/// One call may take this part of what is left, so that an endless one leaves steps for others.
const SHARE_OF_A_CALL: u64 = 6;

/// With fewer steps than this for a call, it is not begun.
const FEWEST_STEPS: u64 = 1 << 13;

/// A code object, loaded with a memory of its own.
pub struct Device {
    memory: Arc<Memory>,
    module: Module,
}

/// How a call broke the promise.
pub enum Breach {
    Fault(Box<Fault>),
    /// It left a byte other than 0 or 1 in this slice of `bool`.
    SpoiltBool(String),
}

/// The smallest call that was found to break a promise.
pub struct Refutation {
    pub call: String,
    pub breach: Breach,
}

enum End {
    Passed,
    Trapped,
    OutOfSteps,
    CouldNotRun(String),
    Broken(Breach),
}

struct Runner<'a> {
    device: &'a Device,
    kernel: registry_cpu::Kernel,
    inputs: &'a Inputs<'a>,
    /// The bytes of dynamic LDS that a launch function lets through.
    allowed_lds: RangeInclusive<u32>,
    is_cooperative: bool,
    steps_left: u64,
}

impl Device {
    /// The error says why no call can run.
    pub fn load(object: &[u8]) -> Result<Self, String> {
        let memory = Arc::new(Memory::new());
        let module = Module::load(&memory, object).map_err(|fault| fault.to_string())?;
        Ok(Self { memory, module })
    }

    /// Counts the `calls` in `tally`, up to the first that breaks the promise.
    pub fn try_calls(
        &self,
        inputs: &Inputs<'_>,
        calls: &Calls,
        (object, entry): (&Object, &Entry),
        tally: &mut Tally,
    ) -> Result<Option<Refutation>, String> {
        let lds_size = object.target.processor().lds_size().unwrap_or(0);
        let least_lds = entry.triton.map_or(0, |needs| needs.dynamic_lds);
        let mut runner = Runner {
            device: self,
            kernel: self.module.kernel(&entry.symbol).map_err(|it| it.cause)?,
            inputs,
            allowed_lds: least_lds..=lds_size.saturating_sub(entry.lds_size),
            is_cooperative: inputs.kernel.is_cooperative(entry),
            steps_left: 0,
        };
        for group in [&calls.usual, &calls.large] {
            runner.steps_left += BUDGET / 2;
            if let Some(refutation) = runner.run_all(group, tally) {
                return Ok(Some(refutation));
            }
        }
        if tally.passed + tally.trapped + tally.out_of_steps == 0 {
            let why = "no call was found whose dynamic LDS the code allows";
            tally.could_not_run.get_or_insert_with(|| why.to_owned());
        }
        Ok(None)
    }
}

impl Breach {
    fn kind(&self) -> Option<FaultKind> {
        match self {
            Self::Fault(fault) => Some(fault.kind),
            Self::SpoiltBool(_) => None,
        }
    }
}

impl<'a> Runner<'a> {
    fn run_all(&mut self, calls: &[(Call, Shape)], tally: &mut Tally) -> Option<Refutation> {
        for (call, shape) in calls {
            match self.run(call, shape) {
                None => {}
                Some(End::Passed) => tally.passed += 1,
                Some(End::Trapped) => tally.trapped += 1,
                Some(End::OutOfSteps) => tally.out_of_steps += 1,
                Some(End::CouldNotRun(why)) => _ = tally.could_not_run.get_or_insert(why),
                Some(End::Broken(breach)) => {
                    tally.refuted = true;
                    return Some(self.smallest(call, shape, breach));
                }
            }
        }
        None
    }

    fn smallest(&mut self, call: &Call, shape: &Shape, breach: Breach) -> Refutation {
        let inputs = self.inputs;
        let mut smallest = Refutation {
            call: inputs.describe(call, shape),
            breach,
        };
        self.steps_left = BUDGET;
        shrink(inputs, call.clone(), &mut |call| {
            let Some(shape) = inputs.shape_of(call) else {
                return false;
            };
            match self.run(call, &shape) {
                Some(End::Broken(breach)) if breach.kind() == smallest.breach.kind() => {
                    let call = inputs.describe(call, &shape);
                    smallest = Refutation { call, breach };
                    true
                }
                _ => false,
            }
        });
        smallest
    }

    /// `None` if the launch function would refuse it as this target.
    fn run(&mut self, call: &Call, shape: &Shape) -> Option<End> {
        let steps = self.steps_left / SHARE_OF_A_CALL;
        if !self.allowed_lds.contains(&shape.dynamic_lds) {
            return None;
        }
        if steps < FEWEST_STEPS {
            return Some(End::OutOfSteps);
        }
        let (inputs, memory) = (self.inputs, &self.device.memory);
        let mut args = pack_values(inputs, call);
        let mut arguments: Vec<_> = inputs.kernel.args.iter().map(no_pointer).collect();
        let buffers = self.allocate_slices(call, shape, &mut args, &mut arguments);
        let allow = &inputs.kernel.allow;
        let launch = Launch {
            dynamic_lds: shape.dynamic_lds,
            cooperative: self.is_cooperative,
            arguments: &arguments,
            allows_races: allow.iter().any(|it| it == Code::Race.as_str()),
            may_write_variables: false,
            step_limit: steps / shape.blocks(),
            ..Launch::new(shape.grid, inputs.launch.block, &args)
        };
        let steps_before = self.device.module.steps();
        let result = self.kernel.launch(&launch);
        // Filling its slices counts too.
        let cost = self.device.module.steps() - steps_before + shape.elements();
        self.steps_left = self.steps_left.saturating_sub(cost);

        let spoilt = buffers.iter().find(|it| it.has_a_spoilt_bool(memory));
        let spoilt = spoilt.map(|it| Breach::SpoiltBool(it.name.to_owned()));
        for buffer in &buffers {
            memory.remove(buffer.allocation);
        }
        let Err(fault) = result else {
            return Some(spoilt.map_or(End::Passed, End::Broken));
        };
        Some(match fault.kind {
            FaultKind::Trap => End::Trapped,
            FaultKind::Stuck | FaultKind::OutOfSteps => End::OutOfSteps,
            FaultKind::Invalid | FaultKind::Unsupported => {
                End::CouldNotRun(format!("{}: {}", fault.kind, fault.cause))
            }
            FaultKind::OutOfBounds
            | FaultKind::Race
            | FaultKind::NeverWritten
            | FaultKind::MissingWait => End::Broken(Breach::Fault(fault)),
        })
    }

    /// Puts each slice's address in `args`, and its extent in `arguments`.
    fn allocate_slices(
        &self,
        call: &Call,
        shape: &Shape,
        args: &mut [u8],
        arguments: &mut [Argument<'_>],
    ) -> Vec<Buffer<'a>> {
        let integers = self.inputs.integers_of(call);
        let mut buffers = Vec::new();
        for (slice, length) in self.inputs.slices.iter().zip(&shape.lengths) {
            let offset = slice.arg.offset;
            let size = length.unwrap_or(0) * slice.element_size;
            for argument in arguments.iter_mut().filter(|it| it.offset == offset) {
                argument.extent = match slice.is_written {
                    true => Extent::Write(size),
                    false => Extent::Read(size),
                };
            }
            if length.is_none() {
                continue;
            }
            let skipped = call[slice.is_offset] as u64 * slice.alignment % BUFFER_ALIGNMENT;
            let mut bytes = vec![0; (skipped + size) as usize];
            let elements = &mut bytes[skipped as usize..];
            contents_of(call, slice.contents).fill(elements, slice.lane, &integers, offset.into());
            let allocation = self.device.memory.allocate(&bytes);
            let address = allocation + skipped;
            args[offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
            buffers.push(Buffer {
                name: &slice.arg.name,
                allocation,
                size: bytes.len(),
                holds_bools: slice.lane == Scalar::Bool,
            });
        }
        buffers
    }
}

struct Buffer<'a> {
    name: &'a str,
    allocation: u64,
    size: usize,
    holds_bools: bool,
}

impl Buffer<'_> {
    fn has_a_spoilt_bool(&self, memory: &Memory) -> bool {
        let bytes = || memory.read(self.allocation, self.size).unwrap_or_default();
        self.holds_bools && bytes().iter().any(|&byte| byte > 1)
    }
}

fn no_pointer(arg: &registry_model::record::Arg) -> Argument<'_> {
    Argument {
        name: &arg.name,
        offset: arg.offset,
        size: arg.size,
        extent: Extent::Nothing,
    }
}

/// The argument bytes, with null for each slice.
fn pack_values(inputs: &Inputs<'_>, call: &Call) -> Vec<u8> {
    let ends = inputs.kernel.args.iter().map(|arg| arg.offset + arg.size);
    let mut args = vec![0; ends.max().unwrap_or(0) as usize];
    for opaque in &inputs.opaque {
        let offset = opaque.arg.offset;
        let bytes = &mut args[offset as usize..][..opaque.arg.size as usize];
        contents_of(call, opaque.contents).fill(
            bytes,
            opaque.lane,
            &inputs.integers_of(call),
            offset.into(),
        );
    }
    for (input, &value) in inputs.all.iter().zip(call) {
        if let Kind::Value { offset, scalar } = input.kind {
            let bits = match scalar.class() {
                Class::Float => float_bits(scalar, FLOATS[value as usize]),
                _ => value as u64,
            };
            let size = scalar.size() as usize;
            args[offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
    }
    args
}
