//! One call of a safe launch function: a value for each input, and what the function would make of them.

use registry_model::contract::{Condition, Expression, GridUnit};
use registry_model::leaf::Class;

use super::contents::{Contents, FLOATS};
use super::inputs::{InputId, Inputs, Kind, Opaque, Slice};

/// The most threads of a trial, unless even the smallest grid has nearly as many.
const USUAL_MOST_THREADS: u64 = 1 << 17;

/// The most threads of any trial.
const MOST_THREADS: u64 = 1 << 22;

/// The most bytes of a trial's slices together.
const MOST_BYTES: u64 = 1 << 22;

/// A value for each input.
pub type Call = Vec<i128>;

/// The launch that a call makes.
pub struct Shape {
    pub grid: [u32; 3],
    pub dynamic_lds: u32,
    /// The elements of each slice; `None` for one that is absent.
    pub lengths: Vec<Option<u64>>,
    pub threads: u64,
}

impl Shape {
    pub fn elements(&self) -> u64 {
        self.lengths.iter().flatten().sum()
    }

    /// Roughly what it takes to run.
    pub fn size(&self) -> u64 {
        self.threads + self.elements()
    }

    pub fn blocks(&self) -> u64 {
        self.grid.iter().map(|&it| u64::from(it)).product()
    }
}

impl Inputs<'_> {
    pub fn evaluate(&self, expression: &Expression, call: &Call) -> Option<i128> {
        expression.evaluate(&|variable| Some(call[self.id_of(variable)?]))
    }

    /// The bits of the call's integers.
    pub fn integers_of(&self, call: &Call) -> Vec<u64> {
        let integers = self.all.iter().zip(call).filter(|(it, _)| it.is_integer());
        integers.map(|(_, &value)| value as u64).collect()
    }

    /// Every call is aligned as it must be.
    pub fn meets(&self, condition: &Condition, call: &Call) -> bool {
        match condition {
            Condition::Comparison(left, relation, right) => {
                relation.holds(self.evaluate(left, call), self.evaluate(right, call))
            }
            Condition::Aligned { .. } => true,
        }
    }

    /// `None` if the launch function would refuse the call or launch nothing, or it is too large to try.
    pub fn shape_of(&self, call: &Call) -> Option<Shape> {
        if !self.conditions.iter().all(|it| self.meets(it, call)) {
            return None;
        }
        let count = |expression| u32::try_from(self.evaluate(expression, call)?).ok();
        let mut grid = [1; 3];
        let (mut threads, mut fewest_threads) = (1u64, 1u64);
        for (axis, &side) in self.launch.block.iter().enumerate() {
            if let Some(expression) = self.launch.grid.get(axis) {
                grid[axis] = match self.launch.unit {
                    GridUnit::Threads => count(expression)?.div_ceil(side),
                    GridUnit::Blocks => count(expression)?,
                };
            }
            threads = threads.checked_mul(u64::from(grid[axis]) * u64::from(side))?;
            let is_fixed = self
                .launch
                .grid
                .get(axis)
                .is_some_and(|it| it.constant().is_some());
            let fewest_blocks = if is_fixed { grid[axis] } else { 1 };
            fewest_threads =
                fewest_threads.checked_mul(u64::from(fewest_blocks) * u64::from(side))?;
        }
        let mut lengths = Vec::new();
        let mut bytes = 0u64;
        for slice in &self.slices {
            let length = match slice.is_absent.is_some_and(|id| call[id] == 1) {
                true => None,
                false => Some(u64::from(count(&slice.length.elements)?)),
            };
            bytes = bytes.checked_add(length.unwrap_or(0).checked_mul(slice.element_size)?)?;
            lengths.push(length);
        }
        let most_threads = fewest_threads
            .saturating_mul(4)
            .clamp(USUAL_MOST_THREADS, MOST_THREADS);
        let is_small = threads <= most_threads && bytes <= MOST_BYTES;
        // Launches refuse more than 65,536 blocks in y or z.
        let is_sent = threads > 0 && grid[1].max(grid[2]) <= 1 << 16;
        (is_small && is_sent).then_some(Shape {
            grid,
            dynamic_lds: count(&self.launch.dynamic_lds)?,
            threads,
            lengths,
        })
    }

    /// The call as a report shows it, such as `clear(n = 1, y = [zeros; 1])`.
    pub fn describe(&self, call: &Call, shape: &Shape) -> String {
        // Each part with its offset among the arguments.
        let mut parts = Vec::new();
        for (slice, &length) in self.slices.iter().zip(&shape.lengths) {
            parts.push((slice.arg.offset, describe_slice(slice, call, length)));
        }
        for Opaque { arg, contents, .. } in &self.opaque {
            let (name, contents) = (&arg.name, contents_of(call, *contents).name());
            let last_byte = arg.offset + arg.size.saturating_sub(1);
            let has_inputs = self.all.iter().any(|input| {
                matches!(input.kind, Kind::Value { offset, .. } if (arg.offset..=last_byte).contains(&offset))
            });
            let rest = if has_inputs { "the rest of " } else { "" };
            parts.push((last_byte, format!("{rest}{name} = {contents}")));
        }
        for (input, &value) in self.all.iter().zip(call) {
            let (offset, class) = match input.kind {
                Kind::Value { offset, scalar } => (offset, scalar.class()),
                Kind::Size => (u32::MAX, Class::Unsigned),
                Kind::Contents | Kind::Switch => continue,
            };
            let value = match class {
                Class::Float => format!("{:?}", FLOATS[value as usize]),
                Class::Bool => (value == 1).to_string(),
                _ => value.to_string(),
            };
            parts.push((offset, format!("{} = {value}", input.name)));
        }
        parts.sort_by_key(|(offset, _)| *offset);
        let parts: Vec<String> = parts.into_iter().map(|(_, part)| part).collect();
        format!("{}({})", self.kernel.name, parts.join(", "))
    }
}

pub fn contents_of(call: &Call, id: InputId) -> Contents {
    Contents::ALL[call[id] as usize]
}

fn describe_slice(slice: &Slice<'_>, call: &Call, length: Option<u64>) -> String {
    let name = &slice.arg.name;
    let Some(length) = length else {
        return format!("{name} = None");
    };
    let mut text = format!(
        "{name} = [{}; {length}]",
        contents_of(call, slice.contents).name()
    );
    if call[slice.is_offset] == 1 {
        text += &format!(" from byte {} of a buffer", slice.alignment);
    }
    text
}
