//! Types as a manifest declares them ([`ArgType`]) and as a binary states them ([`CType`]), and how
//! the two compare. *Evidence* is what one source, such as DWARF, says of a kernel's types.

mod c_type;
mod claims;
mod compare;
mod declared;
mod evidence;
mod hazards;
mod number_format;
mod source;
mod suggest;
mod verdict;

pub use c_type::{CType, MAX_DEPTH, Opaque};
pub use claims::{ArgClaims, UnfilledUse, first_unfilled_use};
pub use compare::Statement;
pub use declared::{ArgType, Scalar};
pub use evidence::{Caveat, Enum, Evidence, Field, Parameter, Struct, is_plain_name, named_slots};
pub use hazards::{Misuse, find_misuse};
pub use number_format::NumberFormat;
pub use source::Source;
pub use suggest::{choose_types, suggest_declarations};
pub use verdict::{Mismatch, Outcome, Verdict, judge, statements_on, what_is_unchecked};
