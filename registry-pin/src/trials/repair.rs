//! Moves the integers of a call until it meets the kernel's conditions.

use registry_model::contract::{Condition, Expression};

use super::call::Call;
use super::inputs::{InputId, Inputs};

/// How many conditions are mended in one call.
const MOST_REPAIRS: usize = 24;

/// How far a value is moved step by step.
const NEARBY: i128 = 16;

/// How many values are tried in all the calls of one search. Conditions that take more are left unmet.
const MOST_ATTEMPTS: u32 = 200_000;

pub struct Repairer<'a> {
    inputs: &'a Inputs<'a>,
    /// For each input, the conditions that name it.
    conditions_on: Vec<Vec<&'a Condition>>,
    attempts_left: u32,
}

impl<'a> Repairer<'a> {
    pub fn new(inputs: &'a Inputs<'a>) -> Self {
        let mut conditions_on = vec![Vec::new(); inputs.all.len()];
        for condition in &inputs.conditions {
            for id in named_by(inputs, condition) {
                conditions_on[id].push(condition);
            }
        }
        Self {
            inputs,
            conditions_on,
            attempts_left: MOST_ATTEMPTS,
        }
    }

    /// A call near `call` that meets the conditions, and has the same value for the input `fixed`.
    pub fn repair(&mut self, mut call: Call, fixed: Option<InputId>) -> Option<Call> {
        let inputs = self.inputs;
        let mut visited = Vec::new();
        for _ in 0..MOST_REPAIRS {
            let Some(failed) = inputs.conditions.iter().find(|it| !inputs.meets(it, &call)) else {
                return Some(call);
            };
            let movable = named_by(inputs, failed).filter(|&id| Some(id) != fixed);
            let moves = movable.filter_map(|id| Some((self.best_move(failed, &call, id)?, id)));
            let (Move { value, .. }, id) = moves.min()?;
            // Two conditions can undo each other for ever.
            if visited.contains(&(id, value)) {
                return None;
            }
            visited.push((id, value));
            call[id] = value;
        }
        None
    }

    /// The best value for the input `id` that meets `failed`.
    fn best_move(&mut self, failed: &Condition, call: &Call, id: InputId) -> Option<Move> {
        let inputs = self.inputs;
        let conditions = &self.conditions_on[id];
        let failures = |call: &Call| {
            conditions
                .iter()
                .filter(|it| !inputs.meets(it, call))
                .count() as isize
        };
        let (now, failures_now) = (call[id], failures(call));
        let mut values = values_to_mend(inputs, failed, call, id);
        values.sort_by_key(|&value| (value <= 0, value.abs_diff(now)));
        values.dedup();

        let mut other = call.clone();
        let mut moves = Vec::new();
        for value in values {
            self.attempts_left = self.attempts_left.checked_sub(1)?;
            other[id] = value;
            if inputs.meets(failed, &other) {
                let failures = failures(&other);
                moves.push(Move {
                    further_failures: failures - failures_now,
                    leaves_no_work: value <= 0,
                    distance: value.abs_diff(now),
                    value,
                });
                if failures == 0 {
                    break;
                }
            }
        }
        moves.into_iter().min()
    }
}

/// A new value for one input. The least is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Move {
    further_failures: isize,
    /// Zero meets many conditions, but leaves a kernel nothing to do.
    leaves_no_work: bool,
    distance: u128,
    value: i128,
}

fn named_by<'a>(inputs: &'a Inputs<'_>, condition: &'a Condition) -> impl Iterator<Item = InputId> {
    let variables = condition.variables().into_iter();
    variables.filter_map(|variable| inputs.id_of(variable))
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
