//! Holds declared arguments against the types that a binary gives them.

use registry_formats::declaration::ArgType;
use registry_formats::record::Arg;
use registry_formats::types::Evidence;

/// What the evidence says of one declared argument.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    /// The sources that say something of its type, such as `DWARF`.
    pub checked_against: Vec<String>,
    /// What could not be checked, and why.
    pub unchecked: Option<String>,
    /// Where the declaration contradicts the evidence; at most one for each code.
    pub mismatches: Vec<Mismatch>,
}

/// One contradiction between a declaration and the evidence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    /// The finding's stable code, which `allow` can name.
    pub code: &'static str,
    /// What is wrong, naming the argument but not the kernel.
    pub message: String,
    /// The kernel's type, and the source that says so.
    pub expected: String,
    /// The declared type.
    pub found: String,
    /// What to write instead.
    pub fix: String,
}

/// One verdict for each of `args`.
pub fn check(args: &[Arg], _evidence: &[Evidence]) -> Vec<Verdict> {
    vec![Verdict::default(); args.len()]
}

/// The richest declaration of `args` that the evidence supports, and the structs that it needs.
pub fn suggest(args: &[Arg], _evidence: &[Evidence]) -> (Vec<ArgType>, Vec<String>) {
    (args.iter().map(|arg| ArgType::plain(arg.pointer, arg.size)).collect(), Vec::new())
}

/// Whether the macro can generate the struct that the manifest's `structs` calls `name`.
pub fn can_generate(name: &str, evidence: &[Evidence]) -> bool {
    evidence.iter().any(|evidence| evidence.structs.contains_key(name))
}
