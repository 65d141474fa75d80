//! All that the caller of a safe kernel can choose.
//!
//! Each choice is an *input* with a number for its value, so one search serves integers, floats and
//! contents alike. A smaller number is a plainer choice.

use std::ops::RangeInclusive;

use registry_model::assumption::{Assumption, Property};
use registry_model::contract::{
    BUFFER_ALIGNMENT, Condition, Home, Length, SafeLaunch, Variable, view_alignment,
};
use registry_model::leaf::Class;
use registry_model::record::{Arg, Kernel};
use registry_model::types::{ArgType, CType, Evidence, Scalar, Statement, statements_on};

use super::contents::{Contents, FLOATS};

/// Further fields of a struct only get contents.
const MOST_INPUTS: usize = 96;

/// An index into [`Inputs::all`], and into a call.
pub type InputId = usize;

pub struct Input {
    /// What a report calls it.
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// One of the launch's `sizes`.
    Size,
    /// A number or a `bool` among the argument bytes. A float's value is an index into [`FLOATS`].
    Value { offset: u32, scalar: Scalar },
    /// An index into [`Contents::ALL`].
    Contents,
    /// 0 or 1.
    Switch,
}

/// A value argument with parts that are no inputs of their own.
pub struct Opaque<'a> {
    pub arg: &'a Arg,
    pub lane: Scalar,
    pub contents: InputId,
}

pub struct Slice<'a> {
    pub arg: &'a Arg,
    pub length: &'a Length,
    pub is_written: bool,
    pub element_size: u64,
    /// The numbers that its elements are taken to be made of.
    pub lane: Scalar,
    /// The least that a caller's view has.
    pub alignment: u64,
    pub contents: InputId,
    /// Whether it has only the least alignment, and not that of a whole buffer.
    pub is_offset: InputId,
    /// Whether it is `None`, if it can be.
    pub is_absent: Option<InputId>,
}

pub struct Inputs<'a> {
    pub kernel: &'a Kernel,
    pub launch: &'a SafeLaunch,
    pub conditions: Vec<Condition>,
    pub all: Vec<Input>,
    pub slices: Vec<Slice<'a>>,
    pub opaque: Vec<Opaque<'a>>,
    /// The input that each variable of the contract stands for.
    variables: Vec<(Variable, InputId)>,
}

impl Input {
    pub fn is_integer(&self) -> bool {
        match self.kind {
            Kind::Size => true,
            Kind::Value { scalar, .. } => scalar.is_integer(),
            Kind::Contents | Kind::Switch => false,
        }
    }

    pub fn range(&self) -> RangeInclusive<i128> {
        let indices = |count: usize| 0..=count as i128 - 1;
        match self.kind {
            Kind::Size => 0..=u64::MAX.into(),
            Kind::Contents => indices(Contents::ALL.len()),
            Kind::Switch => 0..=1,
            Kind::Value { scalar, .. } => {
                let values = 1i128 << (8 * scalar.size());
                match scalar.class() {
                    Class::Signed => -values / 2..=values / 2 - 1,
                    Class::Unsigned => 0..=values - 1,
                    Class::Float => indices(FLOATS.len()),
                    _ => 0..=1,
                }
            }
        }
    }
}

impl<'a> Inputs<'a> {
    /// The inputs for code that `assumes` so much. The error says why no call can be made.
    pub fn of(
        kernel: &'a Kernel,
        launch: &'a SafeLaunch,
        assumes: &[Assumption],
    ) -> Result<Self, String> {
        let mut inputs = Self {
            kernel,
            launch,
            conditions: [kernel.conditions(), as_conditions(assumes, kernel)].concat(),
            all: Vec::new(),
            slices: Vec::new(),
            opaque: Vec::new(),
            variables: Vec::new(),
        };
        inputs.add_variables()?;
        for (index, arg) in kernel.args.iter().enumerate() {
            let statements = statements_on(&kernel.args, index, &kernel.evidence);
            match &arg.ty {
                None => {}
                Some(ArgType::Scalar(scalar)) => _ = inputs.value(&arg.name, arg.offset, *scalar),
                Some(ArgType::Pointer {
                    mutable,
                    pointee,
                    length: Some(length),
                }) => inputs.add_slice(arg, *mutable, pointee, length, &statements)?,
                Some(ty) => inputs.add_aggregate(arg, ty, statements.first()),
            }
        }
        Ok(inputs)
    }

    pub fn id_of(&self, variable: &Variable) -> Option<InputId> {
        let found = self.variables.iter().find(|(known, _)| known == variable);
        found.map(|&(_, id)| id)
    }

    fn add(&mut self, name: &str, kind: Kind) -> InputId {
        let name = name.to_owned();
        self.all.push(Input { name, kind });
        self.all.len() - 1
    }

    /// The input for these bytes, which a variable may have added already.
    fn value(&mut self, name: &str, offset: u32, scalar: Scalar) -> InputId {
        let kind = Kind::Value { offset, scalar };
        let known = self.all.iter().position(|it| it.kind == kind);
        known.unwrap_or_else(|| self.add(name, kind))
    }

    fn add_variables(&mut self) -> Result<(), String> {
        let conditions = self.conditions.clone();
        let mut expressions = self.kernel.counts();
        expressions.extend(conditions.iter().flat_map(Condition::sides));
        for variable in expressions.into_iter().flat_map(|it| it.variables()) {
            if self.id_of(variable).is_some() {
                continue;
            }
            let name = variable.to_string();
            let id = match self.kernel.home_of(variable) {
                Ok(Home::Size) => self.add(&name, Kind::Size),
                Ok(Home::Bytes { offset, scalar }) => self.value(&name, offset, scalar),
                _ => return Err(format!("only rustc knows where `{name}` lies")),
            };
            self.variables.push((variable.clone(), id));
        }
        Ok(())
    }

    fn add_slice(
        &mut self,
        arg: &'a Arg,
        is_written: bool,
        element: &ArgType,
        length: &'a Length,
        statements: &[Statement<'_>],
    ) -> Result<(), String> {
        let name = &arg.name;
        let Some(element_size) = size_of_element(element, statements) else {
            return Err(format!("only rustc knows the size of `{element}`"));
        };
        let mut required = 1;
        for condition in &self.conditions {
            if let Condition::Aligned { pointer, bytes } = condition
                && pointer == name
            {
                required = required.max(u64::from(*bytes));
            }
        }
        if required > BUFFER_ALIGNMENT {
            return Err(format!(
                "no buffer is sure to be aligned as `{name}` must be"
            ));
        }
        let slice = Slice {
            arg,
            length,
            is_written,
            element_size,
            lane: lane_of(element, element_size),
            alignment: required.max(view_alignment(element_size)),
            contents: self.add(name, Kind::Contents),
            is_offset: self.add(name, Kind::Switch),
            is_absent: length.is_optional.then(|| self.add(name, Kind::Switch)),
        };
        self.slices.push(slice);
        Ok(())
    }

    /// A struct's fields become inputs, as far as DWARF describes them.
    fn add_aggregate(&mut self, arg: &'a Arg, ty: &ArgType, statement: Option<&Statement<'_>>) {
        let is_covered = matches!(ty, ArgType::Named(_))
            && statement.is_some_and(|it| self.add_fields(arg, &arg.name, 0, it.ty, it.evidence));
        if !is_covered {
            let contents = self.add(&arg.name, Kind::Contents);
            let lane = lane_of(ty, arg.size.into());
            self.opaque.push(Opaque {
                arg,
                lane,
                contents,
            });
        }
    }

    /// Adds the numbers in the `ty` that lies `within` the argument. Returns whether it has no other part.
    fn add_fields(
        &mut self,
        arg: &Arg,
        path: &str,
        within: u32,
        ty: &CType,
        evidence: &Evidence,
    ) -> bool {
        // A lock may describe a struct that holds itself, or is larger than its argument.
        let end = evidence.size_of(ty).and_then(|it| it.checked_add(within));
        let has_room = self.all.len() < MOST_INPUTS && path.len() < 200;
        match ty {
            _ if end.is_none_or(|end| end > arg.size) || !has_room => false,
            CType::Scalar(scalar) => {
                self.value(path, arg.offset + within, *scalar);
                true
            }
            CType::Named(name) if evidence.structs.contains_key(name) => {
                let mut is_covered = true;
                for field in evidence.fields_of(name) {
                    let path = format!("{path}.{}", field.name.as_deref().unwrap_or("_"));
                    let within = within.saturating_add(field.offset);
                    is_covered &= self.add_fields(arg, &path, within, &field.ty, evidence);
                }
                is_covered
            }
            _ => false,
        }
    }
}

/// What the code assumes, as `requires` would say it. That has no words for a limit on a slice, which
/// no trial comes near.
fn as_conditions(assumes: &[Assumption], kernel: &Kernel) -> Vec<Condition> {
    let mut texts = Vec::new();
    for assumption in assumes {
        let Some(arg) = kernel.args.get(assumption.arg) else {
            continue;
        };
        texts.push(assumption.is.condition_on(&arg.name));
        // The code takes the upper half of an unsigned type for negative numbers.
        if let Property::AtLeast(_) = assumption.is {
            let most = i64::MAX >> (64 - 8 * arg.size.clamp(1, 8));
            texts.push(Property::AtMost(most).condition_on(&arg.name));
        }
    }
    texts.iter().filter_map(|text| text.parse().ok()).collect()
}

/// A type of the user's has the size of the struct or vector that the kernel takes. If the kernel takes
/// plain numbers, it may hold any count of them.
fn size_of_element(element: &ArgType, statements: &[Statement<'_>]) -> Option<u64> {
    let ArgType::Named(path) = element.without_arrays() else {
        return element.size();
    };
    let name = path.rsplit("::").next()?;
    let of_its_name = |it: &Statement<'_>| {
        let c_name = it.evidence.find_type(name)?;
        it.evidence.size_of(&CType::Named(c_name.to_owned()))
    };
    let of_the_pointee = |it: &Statement<'_>| match it.as_pointer()? {
        (_, pointee @ (CType::Named(_) | CType::Array(..))) => it.evidence.size_of(pointee),
        _ => None,
    };
    let (mut ty, mut count) = (element, 1u64);
    while let ArgType::Array(inner, length) = ty {
        (ty, count) = (inner, count.checked_mul((*length).into())?);
    }
    let size = match name {
        "f16" | "bf16" => Some(2),
        _ => statements.iter().find_map(of_its_name),
    };
    let size = size.or_else(|| {
        statements
            .iter()
            .find_map(of_the_pointee)
            .filter(|_| count == 1)
    });
    count.checked_mul(size?.into())
}

/// Where the fields are not known, 32-bit integers are the likeliest to be used as an index.
fn lane_of(ty: &ArgType, size: u64) -> Scalar {
    match ty.without_arrays() {
        ArgType::Scalar(scalar) => *scalar,
        _ if size.is_multiple_of(4) => Scalar::U32,
        _ => Scalar::U8,
    }
}
