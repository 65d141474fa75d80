//! Compiles kernel sources.
