//! Replaces a CUDA kernel of a vendor DLL with a native AMD one.

fn main() {}
