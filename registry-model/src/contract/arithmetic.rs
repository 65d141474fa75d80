//! The arithmetic of a contract. Generated code and the trials both work it out here.
//!
//! An `i128` holds every argument exactly. `None` is the result of an overflow or of a division by
//! zero, and of all that depends on one.

/// What an expression does with two numbers. Each is named as in Rust.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    DivCeil,
    NextMultipleOf,
    Min,
    Max,
}

/// How a condition compares two numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Relation {
    Eq,
    Ne,
    Le,
    Lt,
    Ge,
    Gt,
}

impl Operator {
    /// Once this is inlined, the optimiser narrows it to the width of the arguments.
    #[inline(always)]
    pub fn apply(self, left: Option<i128>, right: Option<i128>) -> Option<i128> {
        let (left, right) = (left?, right?);
        match self {
            Self::Add => left.checked_add(right),
            Self::Sub => left.checked_sub(right),
            Self::Mul => left.checked_mul(right),
            Self::Div => left.checked_div(right),
            Self::Rem => left.checked_rem(right),
            Self::DivCeil => div_ceil(left, right),
            Self::NextMultipleOf => div_ceil(left, right)?.checked_mul(right),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
        }
    }
}

#[inline(always)]
fn div_ceil(left: i128, right: i128) -> Option<i128> {
    let was_rounded_down = left.checked_rem(right)? != 0 && (left < 0) == (right < 0);
    Some(left / right + i128::from(was_rounded_down))
}

impl Relation {
    /// Whether both sides have a value, and are so related.
    #[inline(always)]
    pub fn holds(self, left: Option<i128>, right: Option<i128>) -> bool {
        let (Some(left), Some(right)) = (left, right) else {
            return false;
        };
        match self {
            Self::Eq => left == right,
            Self::Ne => left != right,
            Self::Le => left <= right,
            Self::Lt => left < right,
            Self::Ge => left >= right,
            Self::Gt => left > right,
        }
    }
}
