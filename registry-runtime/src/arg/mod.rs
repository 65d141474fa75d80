//! Values that can be sent to a kernel.
