//! Holds declared arguments against the types that a binary gives them.
