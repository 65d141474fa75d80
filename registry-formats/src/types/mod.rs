//! Reads the C types that a binary gives its kernels.
//!
//! A reader reports only what is certain. What it does not understand is `CType::Unknown`, and a
//! source that disagrees with the kernel's layout describes something else.
//! A source that is there but gives no types comes back as `Evidence::unread`.

mod dwarf;
mod library;
mod mangled;
mod metadata;
#[cfg(feature = "fatbin")]
mod ptx;
mod reader;
mod ttir;
mod ttir_assumptions;

use registry_model::types::{CType, Evidence, Parameter, Source};

pub use dwarf::{global_types, producer};
#[cfg(feature = "fatbin")]
pub use ptx::{cubin_evidence, named_types, ptx_evidence};
pub use reader::TypeReader;
pub use ttir::{Ttir, TtirParameter};
