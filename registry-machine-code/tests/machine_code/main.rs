//! The decoder against LLVM's, and the claims against sources and mangled names.

mod assembly;
mod compiled;
mod decoder;
mod hostile;
mod names;
mod objects;
mod random;
