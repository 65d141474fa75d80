//! Holds packed arguments to what the code assumes of them.

use registry_model::assumption::{Assumption, Property, value_of};

use crate::backend::Extents;
use crate::base::{Result, bail};
use crate::table::Arg;

/// `packed` has all the arguments of `layout`.
pub(super) fn check(
    assumptions: &[Assumption],
    layout: &[Arg],
    packed: &[u8],
    extents: Extents<'_>,
) -> Result<()> {
    for assumption in assumptions {
        let arg = &layout[assumption.arg];
        let value = value_of(&packed[arg.offset()..][..arg.size()]);
        let length = extents.of(arg).length();
        if assumption.is.holds_for(value, length) {
            continue;
        }
        let found = match assumption.is {
            Property::AlignedTo(_) => format!("is at {value:#x}"),
            Property::Under2Gib => format!("has {} bytes", length.unwrap_or_default()),
            _ => format!("is {value}"),
        };
        bail!(
            InvalidArgument,
            "Triton compiled this code for `{}`, but `{}` {found}",
            assumption.is.condition_on(arg.name()),
            arg.name()
        );
    }
    Ok(())
}
