//! What a safe launch works out from its arguments.

use serde::{Deserialize, Serialize};

use super::expression::variables_of;
use super::{Condition, Expression, Home, Relation, Variable};
use crate::leaf::Class;
use crate::record::Kernel;
use crate::types::ArgType;

/// What `&[T; LENGTH]` says beside the type of its elements.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Length {
    /// The least number of elements.
    pub elements: Expression,
    /// Whether it is an `Option`, whose `None` is sent as a null pointer.
    pub is_optional: bool,
}

/// How a safe launch function derives its geometry from its arguments.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SafeLaunch {
    /// The names of further `usize` parameters, which the kernel does not get.
    pub sizes: Vec<String>,
    /// The size of the grid in each of up to three dimensions.
    pub grid: Vec<Expression>,
    /// What `grid` counts.
    pub unit: GridUnit,
    /// The shape of a block.
    pub block: [u32; 3],
    /// Dynamic LDS in bytes.
    pub dynamic_lds: Expression,
}

/// What the size of a grid is given in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum GridUnit {
    /// Threads, which are rounded up to whole blocks.
    Threads,
    /// Blocks.
    Blocks,
}

impl GridUnit {
    /// Its key in the manifest, which is also its word in messages.
    pub fn key(self) -> &'static str {
        match self {
            Self::Threads => "threads",
            Self::Blocks => "blocks",
        }
    }
}

impl Kernel {
    /// The expressions that count something: the lengths of slices, the grid and the LDS.
    pub fn counts(&self) -> Vec<&Expression> {
        let mut counts = Vec::new();
        for arg in &self.args {
            let length = arg.ty.as_ref().and_then(ArgType::length);
            counts.extend(length.map(|it| &it.elements));
        }
        if let Some(launch) = &self.launch {
            counts.extend(&launch.grid);
            counts.push(&launch.dynamic_lds);
        }
        counts
    }

    /// All that its launch function requires: the manifest's `requires`, and that no value which goes
    /// into a count is negative. Two negative sides would make an area that the kernel does not expect.
    pub fn conditions(&self) -> Vec<Condition> {
        let mut conditions = self.requires.clone();
        for variable in variables_of(&self.counts()) {
            let value = Expression::Variable(variable.clone());
            let condition = Condition::Comparison(value, Relation::Ge, Expression::Number(0));
            if self.may_be_negative(variable) && !conditions.contains(&condition) {
                conditions.push(condition);
            }
        }
        conditions
    }

    /// The alignment in bytes that `requires` gives the pointer `name`; 1 if it gives none.
    pub fn required_alignment(&self, name: &str) -> u32 {
        let mut most = 1;
        for condition in &self.requires {
            if let Condition::Aligned { pointer, bytes } = condition
                && pointer == name
            {
                most = most.max(*bytes);
            }
        }
        most
    }

    fn may_be_negative(&self, variable: &Variable) -> bool {
        match self.home_of(variable) {
            Ok(Home::Size) => false,
            Ok(Home::Bytes { scalar, .. }) => scalar.class() == Class::Signed,
            Ok(Home::RustField(_)) | Err(_) => true,
        }
    }
}
