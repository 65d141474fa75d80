//! What the calls of `tl.assume` in a `.ttir` say of the kernel's integer arguments.
//!
//! Only those count that every launch reaches, and that hold one argument against a constant.

use std::collections::HashMap;

use registry_model::assumption::{Assumption, Property};

use super::TtirParameter;

/// What is known of one of the function's values.
#[derive(Clone)]
enum Value {
    Argument(usize),
    Constant(i64),
    Remainder {
        arg: usize,
        divisor: u32,
    },
    /// A truth value. If it is true, so are all of these.
    Implies(Vec<Assumption>),
}

type Values<'a> = HashMap<&'a str, Value>;

/// `body` is the text after the kernel's name.
pub(super) fn read(body: &str, parameters: &[TtirParameter]) -> Vec<Assumption> {
    let mut values = Values::new();
    for (index, parameter) in parameters.iter().enumerate() {
        if parameter.is_integer() {
            values.insert(&parameter.name, Value::Argument(index));
        }
    }
    let mut assumptions = Vec::new();
    for line in unconditional_lines(body) {
        let operation = line.split(" : ").next().unwrap_or(line);
        let words = Vec::from_iter(operation.split([' ', ',']).filter(|it| !it.is_empty()));
        match words[..] {
            ["llvm.intr.assume", condition] => assumptions.extend(implied_by(condition, &values)),
            [result, "=", ref operation @ ..] => {
                if let Some(value) = evaluate(operation, &values) {
                    values.insert(result.trim_start_matches('%'), value);
                }
            }
            _ => {}
        }
    }
    assumptions
}

/// The operations of the function's first block, without those within its loops and conditions.
fn unconditional_lines(body: &str) -> impl Iterator<Item = &str> {
    const INDENT: &str = "    ";
    let first_block = body.lines().skip(1);
    let first_block = first_block.map_while(|line| line.strip_prefix(INDENT));
    first_block.filter(|line| !line.starts_with(' '))
}

fn value_of<'v>(operand: &str, values: &'v Values<'_>) -> Option<&'v Value> {
    values.get(operand.strip_prefix('%')?)
}

fn implied_by(operand: &str, values: &Values<'_>) -> Vec<Assumption> {
    match value_of(operand, values) {
        Some(Value::Implies(assumptions)) => assumptions.clone(),
        _ => Vec::new(),
    }
}

fn evaluate(operation: &[&str], values: &Values<'_>) -> Option<Value> {
    /// More than a kernel states in one condition. Without a limit, each line could double a list.
    const MOST_IN_ONE_CONDITION: usize = 64;

    Some(match *operation {
        ["arith.constant", number] => Value::Constant(number.parse().ok()?),
        ["arith.remsi", left, right] => match (value_of(left, values)?, value_of(right, values)?) {
            (&Value::Argument(arg), &Value::Constant(divisor @ 2..)) => Value::Remainder {
                arg,
                divisor: divisor.try_into().ok()?,
            },
            _ => return None,
        },
        ["arith.andi", left, right] => {
            let mut both = [left, right].map(|it| implied_by(it, values)).concat();
            both.truncate(MOST_IN_ONE_CONDITION);
            Value::Implies(both)
        }
        ["arith.cmpi", predicate, left, right] => {
            let (left, right) = (value_of(left, values)?, value_of(right, values)?);
            Value::Implies(compare(predicate, left, right)?)
        }
        _ => return None,
    })
}

fn compare(predicate: &str, left: &Value, right: &Value) -> Option<Vec<Assumption>> {
    let (arg, properties) = match (left, right) {
        (&Value::Remainder { arg, divisor }, Value::Constant(0)) if predicate == "eq" => {
            (arg, vec![Property::MultipleOf(divisor)])
        }
        (&Value::Argument(arg), &Value::Constant(bound)) => (arg, bounds(predicate, bound)?),
        (&Value::Constant(bound), &Value::Argument(arg)) => {
            (arg, bounds(mirrored(predicate), bound)?)
        }
        _ => return None,
    };
    let assumptions = properties.into_iter().map(|is| Assumption { arg, is });
    Some(assumptions.collect())
}

fn bounds(predicate: &str, bound: i64) -> Option<Vec<Property>> {
    Some(match predicate {
        "sge" => vec![Property::AtLeast(bound)],
        "sgt" => vec![Property::AtLeast(bound.checked_add(1)?)],
        "sle" => vec![Property::AtMost(bound)],
        "slt" => vec![Property::AtMost(bound.checked_sub(1)?)],
        "eq" => vec![Property::AtLeast(bound), Property::AtMost(bound)],
        _ => return None,
    })
}

/// The predicate that says the same with its operands swapped.
fn mirrored(predicate: &str) -> &str {
    match predicate {
        "sge" => "sle",
        "sgt" => "slt",
        "sle" => "sge",
        "slt" => "sgt",
        other => other,
    }
}
