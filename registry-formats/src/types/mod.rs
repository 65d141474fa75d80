//! The C types that a binary gives its kernels.

use serde::{Deserialize, Serialize};

/// What one source says of the types of a kernel's explicit arguments.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Evidence {}
