//! The keys of a launch's contract: `launch` and `requires`.

use registry_model::contract::{Condition, Expression, GridUnit, SafeLaunch};

use super::table::{FromValue, Table, Value, invalid, parsed};
use super::{At, rules, values};
use crate::finding::{Finding, Span};

/// The value of `launch`: a [`SafeLaunch`] with the place of each part.
#[derive(Debug)]
pub struct DeclaredLaunch {
    pub sizes: Vec<At<String>>,
    pub grid: Vec<At<Expression>>,
    pub unit: GridUnit,
    pub block: [u32; 3],
    pub dynamic_lds: At<Expression>,
}

impl DeclaredLaunch {
    pub fn without_places(&self) -> SafeLaunch {
        SafeLaunch {
            sizes: values(&self.sizes),
            grid: values(&self.grid),
            unit: self.unit,
            block: self.block,
            dynamic_lds: self.dynamic_lds.value.clone(),
        }
    }

    /// `None` only after a finding that says why.
    fn read(table: &mut Table<'_, '_>, span: &Span) -> Option<Self> {
        let earlier_findings = table.findings.len();
        let sizes = table.get_or_default("sizes");
        let threads: Option<At<Vec<_>>> = table.get(GridUnit::Threads.key());
        let blocks: Option<At<Vec<_>>> = table.get(GridUnit::Blocks.key());
        let block: Vec<u32> = table.get_or_default("block");
        let dynamic_lds = table.get("dynamic-lds");
        if table.findings.len() > earlier_findings {
            return None;
        }
        let (grid, unit) = match (threads, blocks) {
            (Some(threads), None) => (threads.value, GridUnit::Threads),
            (None, Some(blocks)) => (blocks.value, GridUnit::Blocks),
            (None, None) => (Vec::new(), GridUnit::Threads),
            (Some(_), Some(blocks)) => {
                let both =
                    rules::conflict(&blocks.span, "`launch` has both `threads` and `blocks`");
                let fix = "keep one: `threads` are rounded up to whole blocks";
                table.findings.push(both.fix(fix));
                return None;
            }
        };
        let dimensions = 1..=3;
        if !dimensions.contains(&grid.len())
            || !dimensions.contains(&block.len())
            || block.contains(&0)
        {
            table.findings.push(
                invalid(span, "`launch` does not describe a geometry")
                    .expected(
                        "`threads` or `blocks`, and `block`, with one to three dimensions and no \
                         block size 0",
                    )
                    .fix(r#"write it like `{ threads = ["width", "height"], block = [16, 16] }`"#),
            );
            return None;
        }
        Some(Self {
            sizes,
            grid,
            unit,
            block: std::array::from_fn(|axis| block.get(axis).copied().unwrap_or(1)),
            dynamic_lds: dynamic_lds.unwrap_or_else(|| At::new(Expression::Number(0), span)),
        })
    }
}

impl FromValue for DeclaredLaunch {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        Table::read(key, value, findings, |table| {
            Self::read(table, &value.span())
        })?
    }
}

impl FromValue for Expression {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        if value.get_ref().is_integer() {
            return Some(Self::Number(u32::from_value(key, value, findings)?.into()));
        }
        parsed(key, value, findings, str::parse)
    }
}

impl FromValue for Condition {
    fn from_value(key: &str, value: &Value<'_>, findings: &mut Vec<Finding>) -> Option<Self> {
        parsed(key, value, findings, str::parse)
    }
}
