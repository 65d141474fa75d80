//! Runs a tree of pseudocode.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::Program;
use super::functions;
use super::syntax::{Expression, Slot, Statement};
use super::value::{Type, Value, mask};
use crate::state::State;

/// The variables of a [`Program`], and the registers and memory that it may name.
pub struct Evaluator<'a> {
    program: &'a Program,
    variables: Vec<Option<Value>>,
    elements: HashMap<(Slot, i128), Value>,
    pub state: &'a mut State,
    /// Whether integer results saturate, as they do with `clamp`.
    pub saturates: bool,
}

enum Exit {
    Break,
    Return(Value),
}

impl<'a> Evaluator<'a> {
    pub fn new(program: &'a Program, state: &'a mut State) -> Self {
        let mut evaluator = Self {
            program,
            variables: vec![None; program.variables.len()],
            elements: HashMap::new(),
            state,
            saturates: false,
        };
        let gpu = program.gpu;
        evaluator.set("IEEE", gpu.is_in_ieee_mode().into());
        evaluator.set("WAVE32", (gpu.lanes == 32).into());
        evaluator.set("wave32", (gpu.lanes == 32).into());
        evaluator.set("WAVE64", (gpu.lanes == 64).into());
        evaluator.set("ROUND_MODE", 0);
        evaluator.set("ROUND_NEAREST_EVEN", 0);
        evaluator.set("ROUND_TOWARD_ZERO", 3);
        evaluator
    }

    fn slot(&self, name: &str) -> Option<Slot> {
        self.program
            .variables
            .iter()
            .position(|known| *known == name)
    }

    /// Sets a variable, if the program has it.
    pub fn set(&mut self, name: &str, bits: u128) {
        if let Some(slot) = self.slot(name) {
            self.variables[slot] = Some(Value::raw(bits));
        }
    }

    pub fn set_element(&mut self, array: &str, index: usize, bits: u128) {
        if let Some(slot) = self.slot(array) {
            self.elements
                .insert((slot, index as i128), Value::raw(bits));
        }
    }

    pub fn get(&self, name: &str) -> Option<u128> {
        Some(self.variables[self.slot(name)?]?.number as u128)
    }

    pub fn run(&mut self) {
        let _ = self.block(&self.program.body);
    }

    fn block(&mut self, statements: &[Statement]) -> ControlFlow<Exit> {
        for statement in statements {
            self.statement(statement)?;
        }
        ControlFlow::Continue(())
    }

    fn statement(&mut self, statement: &Statement) -> ControlFlow<Exit> {
        match statement {
            Statement::Assign(places, value) => {
                let value = self.value(value);
                for place in places {
                    self.assign(place, value);
                }
            }
            Statement::Update(place, operator, value) => {
                let value = self.value(place).binary(operator, self.value(value));
                self.assign(place, value);
            }
            Statement::If(condition, then, otherwise) => {
                let holds = self.number(condition) != 0;
                self.block(if holds { then } else { otherwise })?;
            }
            Statement::For(counter, first, last, body) => {
                for count in self.number(first)..=self.number(last) {
                    self.variables[*counter] = Some(Value::integer(count));
                    if self.block(body).is_break() {
                        break;
                    }
                }
            }
            Statement::Break => return ControlFlow::Break(Exit::Break),
            Statement::Return(value) => return ControlFlow::Break(Exit::Return(self.value(value))),
        }
        ControlFlow::Continue(())
    }

    fn number(&mut self, expression: &Expression) -> i128 {
        self.value(expression).number
    }

    fn values(&mut self, expressions: &[Expression]) -> Vec<Value> {
        expressions.iter().map(|each| self.value(each)).collect()
    }

    fn value(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Constant(value) => *value,
            Expression::Variable(slot) => self.variables[*slot].unwrap_or_else(|| {
                panic!(
                    "nothing sets `{}` in\n{}",
                    self.program.variables[*slot], self.program.text
                )
            }),
            Expression::Element(array, index) => {
                let index = self.number(index);
                self.elements[&(*array, index)]
            }
            Expression::VectorRegister(lane, register) => {
                let (lane, register) = (self.number(lane), self.number(register));
                Value::raw(self.state.vector(register as usize, 1, lane as usize))
            }
            Expression::ScalarRegister(register) => {
                let register = self.number(register);
                Value::raw(self.state.scalar(register as usize, 2))
            }
            Expression::Memory(address, ty) => {
                let address = self.number(address);
                Value::from_bits(
                    *ty,
                    self.state.load(address as usize, ty.width() as usize / 8),
                )
            }
            Expression::View(of, ty) => {
                let value = self.value(of);
                self.view(value, *ty)
            }
            Expression::Slice(of, ..) | Expression::SliceFrom(of, ..) => {
                let whole = self.number(of) as u128;
                match self.ends(expression) {
                    (high, low) if high >= low => {
                        Value::from_bits(Type::Bits(high - low + 1), whole >> low)
                    }
                    (low, high) => Value::from_bits(
                        Type::Bits(high - low + 1),
                        whole.reverse_bits() >> (127 - high),
                    ),
                }
            }
            Expression::Join(parts) => {
                let (mut bits, mut width) = (0, 0);
                for part in self.values(parts) {
                    bits = bits << part.ty.width() | part.bits();
                    width += part.ty.width();
                }
                Value::from_bits(Type::Bits(width), bits)
            }
            Expression::Unary(operator, operand) => self.value(operand).unary(operator),
            Expression::Binary(left, operator, right) => {
                self.value(left).binary(operator, self.value(right))
            }
            Expression::Choice(condition, then, otherwise) => match self.number(condition) {
                0 => self.value(otherwise),
                _ => self.value(then),
            },
            Expression::Function(name, arguments) => {
                let arguments = self.values(arguments);
                let truncates = name.contains("_to_") && self.get("ROUND_MODE") == Some(3);
                functions::call(name, &arguments, self.program.gpu, truncates)
            }
            Expression::Lambda(index, arguments) => self.call_lambda(*index, arguments),
            Expression::Instruction(callee, result, arguments) => {
                let arguments = self.values(arguments);
                let mut inner = Evaluator::new(callee, self.state);
                for (name, argument) in ["S0", "S1", "S2"].into_iter().zip(arguments) {
                    inner.set(name, argument.bits());
                }
                inner.run();
                Value::from_bits(*result, inner.get("D0").expect("a result"))
            }
        }
    }

    fn call_lambda(&mut self, index: usize, arguments: &[Expression]) -> Value {
        let lambda = &self.program.lambdas[index];
        for (parameter, argument) in lambda.parameters.iter().zip(self.values(arguments)) {
            self.variables[*parameter] = Some(argument);
        }
        match self.block(&lambda.body) {
            ControlFlow::Break(Exit::Return(value)) => value,
            _ => panic!("a lambda returns nothing in\n{}", self.program.text),
        }
    }

    fn view(&self, value: Value, ty: Type) -> Value {
        let is_integer = |ty| matches!(ty, Type::Signed(_) | Type::Unsigned(_));
        if self.saturates && is_integer(value.ty) && is_integer(ty) {
            ty.saturate(value.number)
        } else {
            value.view(ty)
        }
    }

    /// The first and the last bit of a slice. The first is the higher, unless the slice reverses.
    fn ends(&mut self, slice: &Expression) -> (u32, u32) {
        let (first, last) = match slice {
            Expression::Slice(_, first, Some(last)) => (self.number(first), self.number(last)),
            Expression::Slice(_, bit, None) => (self.number(bit), self.number(bit)),
            Expression::SliceFrom(_, low, count) => {
                (self.number(low) + self.number(count) - 1, self.number(low))
            }
            _ => unreachable!(),
        };
        (first as u32, last as u32)
    }

    fn assign(&mut self, place: &Expression, value: Value) {
        match place {
            Expression::Variable(slot) => self.variables[*slot] = Some(value),
            Expression::Element(array, index) => {
                let index = self.number(index);
                self.elements.insert((*array, index), value);
            }
            Expression::VectorRegister(lane, register) => {
                let (lane, register) = (self.number(lane), self.number(register));
                self.state
                    .set_vector(register as usize, 1, lane as usize, value.bits());
            }
            Expression::ScalarRegister(register) => {
                let register = self.number(register);
                self.state.set_scalar(register as usize, 2, value.bits());
            }
            Expression::Memory(address, ty) => {
                let address = self.number(address);
                self.state.store(
                    address as usize,
                    ty.width() as usize / 8,
                    value.view(*ty).bits(),
                );
            }
            Expression::View(of, ty) => self.assign_bits(of, 0, self.view(value, *ty)),
            Expression::Slice(of, ..) | Expression::SliceFrom(of, ..) => {
                let (high, low) = self.ends(place);
                self.assign_bits(of, low, value.view(Type::Bits(high - low + 1)));
            }
            Expression::Join(parts) => {
                let mut rest = value.number as u128;
                for part in parts.iter().rev() {
                    let Expression::View(_, ty) = part else {
                        panic!("a part with no type in\n{}", self.program.text);
                    };
                    self.assign(part, Value::raw(rest));
                    rest >>= ty.width();
                }
            }
            _ => panic!("an assignment to no place in\n{}", self.program.text),
        }
    }

    /// Replaces the bits of `place` from `low` on, as many as `value` has.
    fn assign_bits(&mut self, place: &Expression, low: u32, value: Value) {
        let old = match place {
            Expression::View(of, _) => return self.assign_bits(of, low, value),
            Expression::Slice(of, ..) => {
                let (_, start) = self.ends(place);
                return self.assign_bits(of, start + low, value);
            }
            Expression::Variable(slot) if self.variables[*slot].is_none() => 0,
            _ => self.number(place) as u128,
        };
        let kept = old & !(mask(value.ty.width()) << low);
        self.assign(place, Value::raw(kept | value.bits() << low));
    }
}
