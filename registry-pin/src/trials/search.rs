//! Chooses the calls to try, and makes one that fails as small as it can be.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use registry_model::contract::{Condition, Expression, Relation};

use super::call::{Call, Shape};
use super::inputs::{InputId, Inputs};
use super::repair::Repairer;

/// Each of these is tried, as an integer may choose among so many modes.
const TINY: RangeInclusive<i128> = 0..=17;

/// Sizes around the edges of waves and usual tiles. Those of the block are added.
const SMALL: [i128; 10] = [31, 32, 33, 63, 64, 65, 128, 129, 256, 257];

/// Sizes just past the arrays that fit in LDS, and past what 16 bits can count.
const LARGE: [i128; 4] = [1025, 4097, 16385, 65537];

/// Values that overflow when they are scaled. The ends of the range are added.
const OVERFLOWING: [i128; 2] = [1 << 30, 1 << 31];

/// How many integers are tried in pairs. Those that the contract names come first.
const MOST_PAIRED: usize = 6;

/// How many calls have all their inputs drawn at random, and how many draws it may take to get them.
const RANDOM_CALLS: usize = 48;
const RANDOM_DRAWS: usize = 400;

/// The most threads and elements of such a call.
const LARGEST_RANDOM_CALL: u64 = 1 << 13;

/// The calls to try. They are the same in every run.
pub struct Calls {
    /// Those with no large integer. Each group has a budget of its own, so neither crowds out the other.
    pub usual: Vec<(Call, Shape)>,
    /// Those in which one integer is large, or as large as the conditions allow.
    pub large: Vec<(Call, Shape)>,
}

pub fn calls(inputs: &Inputs<'_>) -> Calls {
    let mut search = Search::new(inputs);
    search.vary_each_integer(Search::large_values);
    let large = search.take_in_order();
    search.vary_each_integer(Search::usual_values);
    search.vary_each_pair();
    search.vary_all_at_once();
    let usual = search.take_in_order();
    Calls { usual, large }
}

fn magnitude(call: &Call) -> u128 {
    call.iter().map(|value| value.unsigned_abs()).sum()
}

struct Search<'a> {
    inputs: &'a Inputs<'a>,
    repairer: Repairer<'a>,
    integers: Vec<InputId>,
    /// The sizes that matter to this kernel: its block's, and the numbers in its contract.
    edges: BTreeSet<i128>,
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
            repairer: Repairer::new(inputs),
            integers: ids.filter(|&id| inputs.all[id].is_integer()).collect(),
            edges,
            random: fastrand::Rng::with_seed(0),
            seen: BTreeSet::new(),
            found: Vec::new(),
        }
    }

    fn usual_values(&mut self, _: InputId) -> BTreeSet<i128> {
        let edges = self.edges.iter().copied();
        edges.filter(|&it| it < LARGE[0]).chain([-1]).collect()
    }

    fn large_values(&mut self, id: InputId) -> BTreeSet<i128> {
        let range = self.inputs.all[id].range();
        let mut values = BTreeSet::from([*range.start(), *range.end(), self.largest(id)]);
        values.extend(
            self.edges
                .range(LARGE[0]..)
                .chain(&LARGE)
                .chain(&OVERFLOWING),
        );
        values
    }

    /// Takes one integer at a time through its `values`, while the others are small.
    fn vary_each_integer(&mut self, values: fn(&mut Self, InputId) -> BTreeSet<i128>) {
        for id in self.integers.clone() {
            let range = self.inputs.all[id].range();
            for value in values(self, id).into_iter().filter(|it| range.contains(it)) {
                // With 1 for every other size, many a wrong index would be right.
                let is_tried = value < LARGE[0] && self.try_among(&[2, 3], &[(id, value)]);
                if !is_tried {
                    self.try_among(&[1], &[(id, value)]);
                }
            }
        }
    }

    /// Takes each two integers past a wave and a block together, as the rows and columns of a tile.
    fn vary_each_pair(&mut self) {
        let past_a_block = i128::from(self.inputs.launch.block[0].max(64)) + 1;
        let integers = self.integers[..self.integers.len().min(MOST_PAIRED)].to_vec();
        for &first in &integers {
            for &second in integers.iter().filter(|&&it| it != first) {
                self.try_among(&[1], &[(first, past_a_block), (second, 33)]);
            }
        }
    }

    /// Offers a call with the `chosen` values, and `others` for its other integers. Returns whether there is one.
    fn try_among(&mut self, others: &[i128], chosen: &[(InputId, i128)]) -> bool {
        let mut call = self.draw(others);
        for &(id, value) in chosen {
            call[id] = value.min(*self.inputs.all[id].range().end());
        }
        let fixed = chosen.first().map(|&(id, _)| id);
        let mended = self.repairer.repair(call.clone(), fixed);
        // With 32 for a multiple of 256, it is the value itself that must move.
        let mended = mended.or_else(|| self.repairer.repair(call, None));
        self.offer(mended, u64::MAX)
    }

    /// The cheapest calls come first, and those that cost alike are shuffled: if the steps run out
    /// early, they have still gone to many kinds of call.
    fn take_in_order(&mut self) -> Vec<(Call, Shape)> {
        let mut calls = std::mem::take(&mut self.found);
        self.random.shuffle(&mut calls);
        // A huge value may be the count of a loop.
        calls.sort_by_key(|(call, shape)| (u128::from(shape.size()) + magnitude(call)).ilog2());
        calls
    }

    fn vary_all_at_once(&mut self) {
        let enough = self.found.len() + RANDOM_CALLS;
        // One zero among many sizes would leave the kernel nothing to do.
        let edges: Vec<i128> = self.edges.range(1..).copied().collect();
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
            let mended = self.repairer.repair(call, None);
            self.offer(mended, limit);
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

    /// Keeps the call, unless it has it already. Returns whether it can be tried.
    fn offer(&mut self, call: Option<Call>, largest: u64) -> bool {
        let Some(call) = call else { return false };
        let Some(shape) = self
            .inputs
            .shape_of(&call)
            .filter(|it| it.size() <= largest)
        else {
            return false;
        };
        if self.seen.insert(call.clone()) {
            self.found.push((call, shape));
        }
        true
    }

    /// The largest value that the inequalities allow while the other integers are small.
    fn largest(&mut self, id: InputId) -> i128 {
        let inputs = self.inputs;
        let ones = self.draw(&[1]);
        let Some(mut call) = self.repairer.repair(ones, None) else {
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

/// Up to here each smaller value is tried, and beyond it the search halves.
const TRIED_ONE_BY_ONE: i128 = 130;

/// Lowers each input in turn for as long as the call still `fails`.
pub fn shrink(inputs: &Inputs<'_>, mut call: Call, fails: &mut dyn FnMut(&Call) -> bool) -> Call {
    let mut repairer = Repairer::new(inputs);
    loop {
        let before = magnitude(&call);
        for id in 0..call.len() {
            let sign = call[id].signum();
            let mut lower_to = |size: i128, call: &mut Call| {
                let mut other = call.clone();
                other[id] = sign * size;
                // Another input may have to follow, as where two must be equal.
                let other = repairer.repair(other, Some(id));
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
