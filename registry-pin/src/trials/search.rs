//! Chooses the calls to try, and makes one that fails as small as it can be.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use registry_model::contract::{Condition, Expression, Relation};

use super::call::{Call, Shape};
use super::inputs::{InputId, Inputs};

/// Each of these is tried, as an integer may choose among so many modes.
const TINY: RangeInclusive<i128> = 0..=17;

/// Sizes around the edges of waves and usual tiles. Those of the block are added.
const SMALL: [i128; 10] = [31, 32, 33, 63, 64, 65, 128, 129, 256, 257];

/// Sizes just past the arrays that fit in LDS, and past what 16 bits can count.
const LARGE: [i128; 4] = [1025, 4097, 16385, 65537];

/// Values that are no size, or that overflow when they are scaled. The ends of the range are added.
const AWKWARD: [i128; 3] = [-1, 1 << 30, 1 << 31];

/// How many calls have all their inputs drawn at random, and how many draws it may take to get them.
const RANDOM_CALLS: usize = 48;
const RANDOM_DRAWS: usize = 400;

/// The most threads and elements of such a call.
const LARGEST_RANDOM_CALL: u64 = 1 << 13;

/// How many conditions are mended in one call, and how far a value is moved step by step to do that.
const MOST_REPAIRS: usize = 24;
const NEARBY: i128 = 16;

/// The calls to try, the smallest first. They are the same in every run.
pub fn calls(inputs: &Inputs<'_>) -> Vec<(Call, Shape)> {
    let mut search = Search::new(inputs);
    search.vary_each_integer();
    search.vary_all_at_once();
    let mut calls = search.found;
    // A huge value may be the count of a loop, which would use up the steps of all later calls.
    calls.sort_by_key(|(call, shape)| u128::from(shape.size) + magnitude(call));
    calls
}

fn magnitude(call: &Call) -> u128 {
    call.iter().map(|value| value.unsigned_abs()).sum()
}

struct Search<'a> {
    inputs: &'a Inputs<'a>,
    integers: Vec<InputId>,
    /// The sizes that matter to this kernel: its block's, and the numbers in its contract.
    edges: Vec<i128>,
    random: fastrand::Rng,
    seen: BTreeSet<Call>,
    found: Vec<(Call, Shape)>,
}

impl<'a> Search<'a> {
    fn new(inputs: &'a Inputs<'a>) -> Self {
        let mut numbers: Vec<i128> = inputs.launch.block.map(i128::from).into();
        let mut expressions = inputs.kernel.counts();
        expressions.extend(inputs.conditions.iter().flat_map(Condition::sides));
        for part in expressions.into_iter().flat_map(Expression::parts) {
            if let Expression::Number(number) = part {
                numbers.push(*number);
            }
        }
        let mut edges = BTreeSet::from_iter(TINY.chain(SMALL));
        for number in numbers {
            edges.extend([number - 1, number, number + 1, 2 * number + 1]);
        }
        let ids = 0..inputs.all.len();
        Self {
            inputs,
            integers: ids.filter(|&id| inputs.all[id].is_integer()).collect(),
            edges: edges.into_iter().collect(),
            random: fastrand::Rng::with_seed(0),
            seen: BTreeSet::new(),
            found: Vec::new(),
        }
    }

    /// Takes one integer through all its values while the others are small, so that it can be large.
    fn vary_each_integer(&mut self) {
        for id in self.integers.clone() {
            let range = self.inputs.all[id].range();
            let mut values = BTreeSet::from([*range.start(), *range.end(), self.largest(id)]);
            values.extend(self.edges.iter().chain(&LARGE).chain(&AWKWARD));
            for value in values.into_iter().filter(|it| range.contains(it)) {
                let others: &[i128] = if value < LARGE[0] { &[1, 2, 3] } else { &[1] };
                let mut call = self.draw(others);
                call[id] = value;
                // With 32 for a multiple of 256, it is the value itself that must move.
                let mended = repair(self.inputs, call.clone(), Some(id));
                self.offer(mended.or_else(|| repair(self.inputs, call, None)), u64::MAX);
            }
        }
    }

    fn vary_all_at_once(&mut self) {
        let enough = self.found.len() + RANDOM_CALLS;
        // One zero among many sizes would leave the kernel nothing to do.
        let mut edges = self.edges.clone();
        edges.retain(|&size| size > 0);
        for _ in 0..RANDOM_DRAWS {
            // Many sizes that multiply are small together only if few are drawn from the far end.
            let reach = self.random.usize(2..=TINY.count());
            let mut call = self.draw(&edges[..reach]);
            for _ in 0..self.integers.len().min(2) {
                let id = self.integers[self.random.usize(..self.integers.len())];
                call[id] = self.draw(&edges)[id];
            }
            let limit = match self.found.len() < RANDOM_CALLS {
                true => u64::MAX,
                false => LARGEST_RANDOM_CALL,
            };
            self.offer(repair(self.inputs, call, None), limit);
            if self.found.len() == enough {
                break;
            }
        }
    }

    /// A call whose integers are among `sizes`, as far as their types allow, and all else at random.
    fn draw(&mut self, sizes: &[i128]) -> Call {
        let mut call = Vec::new();
        for input in &self.inputs.all {
            let range = input.range();
            call.push(match input.is_integer() {
                true => sizes[self.random.usize(..sizes.len())].clamp(*range.start(), *range.end()),
                false => self.random.i128(range),
            });
        }
        call
    }

    fn offer(&mut self, call: Option<Call>, largest: u64) {
        if let Some(call) = call
            && let Some(shape) = self.inputs.shape_of(&call)
            && shape.size <= largest
            && self.seen.insert(call.clone())
        {
            self.found.push((call, shape));
        }
    }

    /// The largest value that the inequalities allow while the other integers are small.
    fn largest(&mut self, id: InputId) -> i128 {
        let inputs = self.inputs;
        let Some(mut call) = repair(inputs, self.draw(&[1]), None) else {
            return 1;
        };
        let is_equation =
            |it: &Condition| matches!(it, Condition::Comparison(_, Relation::Eq | Relation::Ne, _));
        let (mut allowed, mut beyond) = (call[id], inputs.all[id].range().end() + 1);
        while beyond - allowed > 1 {
            call[id] = allowed.midpoint(beyond);
            let mut conditions = inputs.conditions.iter();
            match conditions.all(|it| is_equation(it) || inputs.meets(it, &call)) {
                true => allowed = call[id],
                false => beyond = call[id],
            }
        }
        allowed
    }
}

/// A call near `call` that meets the conditions, and has the same value for the input `fixed`.
fn repair(inputs: &Inputs<'_>, mut call: Call, fixed: Option<InputId>) -> Option<Call> {
    let failures = |call: &Call| {
        let conditions = inputs.conditions.iter();
        conditions.filter(|it| !inputs.meets(it, call)).count()
    };
    for _ in 0..MOST_REPAIRS {
        let Some(failed) = inputs.conditions.iter().find(|it| !inputs.meets(it, &call)) else {
            return Some(call);
        };
        let mut best: Option<(_, Call)> = None;
        for variable in failed.variables() {
            let Some(id) = inputs.id_of(variable).filter(|&id| Some(id) != fixed) else {
                continue;
            };
            for value in values_to_mend(inputs, failed, &call, id) {
                let mut other = call.clone();
                other[id] = value;
                if !inputs.meets(failed, &other) {
                    continue;
                }
                // Zero meets many conditions, but leaves a kernel nothing to do.
                let cost = (failures(&other), value <= 0, value.abs_diff(call[id]));
                if best.as_ref().is_none_or(|(least, _)| cost < *least) {
                    best = Some((cost, other));
                }
            }
        }
        call = best?.1;
    }
    None
}

/// The values of the input `id` that may meet `condition`: those nearby, and those that equal, pass
/// or are multiples of one of its parts.
fn values_to_mend(
    inputs: &Inputs<'_>,
    condition: &Condition,
    call: &Call,
    id: InputId,
) -> Vec<i128> {
    let now = call[id];
    let mut values: Vec<i128> = (now - NEARBY..=now + NEARBY).collect();
    for part in condition.sides().into_iter().flat_map(Expression::parts) {
        let value = inputs.evaluate(part, call).unwrap_or(0);
        // No input is larger, and what follows cannot overflow.
        let value = value.clamp(i64::MIN.into(), u64::MAX.into());
        values.extend([value - 1, value, value + 1]);
        if value > 0 {
            let below = now - now.rem_euclid(value);
            values.extend([below, below + value, below + 1, below + value + 1]);
        }
    }
    values.extend((0..17).map(|power| 1 << power));
    let range = inputs.all[id].range();
    values.retain(|value| range.contains(value));
    values
}

/// Up to here each smaller value is tried, and beyond it the search halves.
const TRIED_ONE_BY_ONE: i128 = 130;

/// Lowers each input in turn for as long as the call still `fails`.
pub fn shrink(inputs: &Inputs<'_>, mut call: Call, fails: &mut dyn FnMut(&Call) -> bool) -> Call {
    loop {
        let before = magnitude(&call);
        for id in 0..call.len() {
            let sign = call[id].signum();
            let mut lower_to = |size: i128, call: &mut Call| {
                let mut other = call.clone();
                other[id] = sign * size;
                // Another input may have to follow, as where two must be equal.
                let other = repair(inputs, other, Some(id));
                let smaller = other.filter(|it| magnitude(it) < magnitude(call) && fails(it));
                smaller.map(|smaller| *call = smaller).is_some()
            };
            if (0..call[id].abs().min(TRIED_ONE_BY_ONE)).any(|size| lower_to(size, &mut call)) {
                continue;
            }
            // Steps that are powers of two keep a multiple of one what it is.
            for step in (0..64).rev().map(|power| 1 << power) {
                if call[id].abs() - step >= TRIED_ONE_BY_ONE {
                    lower_to(call[id].abs() - step, &mut call);
                }
            }
        }
        if magnitude(&call) == before {
            return call;
        }
    }
}
