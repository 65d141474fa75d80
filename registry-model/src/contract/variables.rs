//! Finds where the value of a variable lies.
//!
//! A field is looked up in the kernel's own struct, so a condition is held to the very bytes that
//! the kernel reads. Only where the binary does not describe them is a field left to rustc.

use super::{Step, Variable};
use crate::names::similar_names;
use crate::record::{Arg, Kernel};
use crate::text::closest;
use crate::types::{ArgType, CType, Evidence, Field, Scalar, statements_on};
use crate::wording::{counted, listing};

/// Where the value of a variable lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home<'a> {
    /// It is one of the launch's `sizes`, and so not among the argument bytes.
    Size,
    /// It is an integer among the argument bytes.
    Bytes {
        /// Where it starts.
        offset: u32,
        /// Its type.
        scalar: Scalar,
    },
    /// It is a field of this argument, whose type only rustc knows.
    RustField(&'a Arg),
}

/// Why a variable means no integer.
#[derive(Debug)]
pub struct Unknown {
    /// What is there instead.
    pub found: String,
    /// What to do about it.
    pub fix: String,
}

impl Kernel {
    /// The argument that the caller passes under `name`, with its index.
    pub fn passed_arg(&self, name: &str) -> Option<(usize, &Arg, &ArgType)> {
        let mut args = self.args.iter().enumerate();
        let (index, arg) = args.find(|(_, arg)| arg.name == name && arg.ty.is_some())?;
        Some((index, arg, arg.ty.as_ref()?))
    }

    /// The `sizes` of its safe launch.
    pub fn sizes(&self) -> &[String] {
        self.launch.as_ref().map_or(&[], |launch| &launch.sizes)
    }

    /// Where the value of `variable` lies.
    pub fn home_of(&self, variable: &Variable) -> Result<Home<'_>, Unknown> {
        let Some((index, arg, mut ty)) = self.passed_arg(&variable.name) else {
            return match (self.sizes().contains(&variable.name), &variable.steps[..]) {
                (true, []) => Ok(Home::Size),
                (true, _) => Err(no_integer("usize")),
                (false, _) => Err(self.no_such_argument(&variable.name)),
            };
        };
        if !ty.is_pointer() && ty.named_type().is_some() {
            return self.home_in_named_type(index, variable);
        }
        let mut offset = u64::from(arg.offset);
        for step in &variable.steps {
            let (ArgType::Array(element, count), Step::Index(index)) = (ty, step) else {
                return Err(no_integer(ty));
            };
            check_index(*index, *count)?;
            let before = element.size().unwrap_or(0).saturating_mul((*index).into());
            offset = offset.saturating_add(before);
            ty = element;
        }
        match ty {
            ArgType::Scalar(scalar) => integer_in(arg, offset, *scalar),
            _ => Err(no_integer(ty)),
        }
    }

    fn home_in_named_type(&self, index: usize, variable: &Variable) -> Result<Home<'_>, Unknown> {
        let arg = &self.args[index];
        let left_to_rustc = || {
            let is_field = |step: &Step| matches!(step, Step::Field(_));
            if !variable.steps.is_empty() && variable.steps.iter().all(is_field) {
                return Ok(Home::RustField(arg));
            }
            Err(Unknown {
                found: "a type of your own, whose parts the binary does not describe".into(),
                fix: "name one of its fields, or build the kernel with `-g -fstandalone-debug`"
                    .into(),
            })
        };
        let statements = statements_on(&self.args, index, &self.evidence);
        let Some(statement) = statements.first() else {
            return left_to_rustc();
        };
        let (mut ty, evidence) = (statement.ty, statement.evidence);
        let mut offset = u64::from(arg.offset);
        for step in &variable.steps {
            match (ty, step) {
                (CType::Named(name), Step::Field(wanted))
                    if evidence.structs.contains_key(name) =>
                {
                    let field = find_field(evidence, name, wanted)?;
                    offset += u64::from(field.offset);
                    ty = &field.ty;
                }
                (CType::Array(element, count), Step::Index(index)) => {
                    check_index(*index, *count)?;
                    let size = evidence.size_of(element).unwrap_or(0);
                    offset = offset.saturating_add(u64::from(size) * u64::from(*index));
                    ty = element;
                }
                _ => return left_to_rustc(),
            }
        }
        if let CType::Named(name) = ty
            && let Some(definition) = evidence.enums.get(name)
            && let CType::Scalar(scalar) = CType::integer(definition.signed, definition.size)
        {
            return integer_in(arg, offset, scalar);
        }
        match ty {
            CType::Scalar(scalar) => integer_in(arg, offset, *scalar),
            _ => Err(no_integer(ty)),
        }
    }

    fn no_such_argument(&self, name: &str) -> Unknown {
        let mut names: Vec<&str> = Vec::new();
        for arg in &self.args {
            if arg.ty.as_ref().is_some_and(may_hold_an_integer) {
                names.push(&arg.name);
            }
        }
        names.extend(self.sizes().iter().map(String::as_str));
        let fix = match closest(name, names.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if self.launch.is_some() => format!(
                "use one of those; or, if the kernel is not told this size, add \
                 `sizes = [\"{name}\"]` to `launch`"
            ),
            None => "use one of those".into(),
        };
        Unknown {
            found: format!("these arguments: {}", listing(names)),
            fix,
        }
    }
}

/// A `bool` counts as 0 or 1, so that a flag can decide a length or a condition.
fn counts(scalar: Scalar) -> bool {
    scalar.is_integer() || scalar == Scalar::Bool
}

fn may_hold_an_integer(ty: &ArgType) -> bool {
    match ty.without_arrays() {
        ArgType::Scalar(scalar) => counts(*scalar),
        other => matches!(other, ArgType::Named(_)),
    }
}

fn find_field<'a>(evidence: &'a Evidence, name: &str, wanted: &str) -> Result<&'a Field, Unknown> {
    let (mut names, mut alike) = (Vec::new(), Vec::new());
    for field in evidence.fields_of(name) {
        let Some(name) = field.name.as_deref() else {
            continue;
        };
        if name == wanted {
            return Ok(field);
        }
        if similar_names(name, wanted) {
            alike.push(field);
        }
        names.push(name);
    }
    if let [field] = alike[..] {
        return Ok(field);
    }
    Err(Unknown {
        found: format!("these fields of `{name}`: {}", listing(&names)),
        fix: match closest(wanted, names.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "name one of those; a bit-field or a part of a union cannot be used".into(),
        },
    })
}

fn check_index(index: u32, count: u32) -> Result<(), Unknown> {
    if index < count {
        return Ok(());
    }
    Err(Unknown {
        found: format!("an array of {}", counted(count.into(), "element")),
        fix: format!("use an index below {count}"),
    })
}

fn integer_in<'a>(arg: &Arg, offset: u64, scalar: Scalar) -> Result<Home<'a>, Unknown> {
    let end_of_arg = u64::from(arg.offset) + u64::from(arg.size);
    let is_inside = offset.saturating_add(scalar.size().into()) <= end_of_arg;
    match u32::try_from(offset) {
        Ok(offset) if counts(scalar) && is_inside => Ok(Home::Bytes { offset, scalar }),
        _ if counts(scalar) => Err(Unknown {
            found: format!("a place beyond the {} bytes of `{}`", arg.size, arg.name),
            fix: "declare the argument with the size that the kernel gives it".into(),
        }),
        _ => Err(no_integer(scalar.name())),
    }
}

fn no_integer(ty: impl std::fmt::Display) -> Unknown {
    Unknown {
        found: format!("a `{ty}`"),
        fix: "use integers only: arguments, their fields and elements, and `sizes`".into(),
    }
}
