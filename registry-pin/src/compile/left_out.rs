//! Takes the kernels that reach what our headers leave out from a source's optimised IR, so that its
//! other kernels can be used.
//!
//! The headers put a *mark* in place of each such thing: a symbol that nothing defines, or an error for
//! the assembler. So a mark that this module misses fails the whole file, and never runs.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use registry_model::source::{Headers, Language};

use super::CompileError;
use super::task::Task;

/// How each mark starts. Its cause follows, up to a quote.
const MARK: &str = "left out: ";

/// The ways in which clang refuses a statement of assembly.
const BAD_ASSEMBLY: &[&str] = &[
    "' in asm",
    "<inline asm>",
    "for constraint '",
    "in inline assembly string",
];

/// What a compilation does without.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Omission {
    Nothing,
    /// The kernels that reach a mark of our headers.
    MarkedKernels,
    /// Also those that reach any assembly, as macros cannot tell PTX from AMD's.
    MarkedKernelsAndAssembly,
}

impl Omission {
    /// What may get `task` past the `error` that it gave as a whole.
    pub(super) fn that_avoids(error: &CompileError, task: &Task<'_>) -> Option<Self> {
        if task.language != Language::Hip || task.headers != Headers::Cuda {
            None
        } else if BAD_ASSEMBLY.iter().any(|it| error.output.contains(it)) {
            Some(Self::MarkedKernelsAndAssembly)
        } else if error.output.contains(&format!("symbol: {MARK}")) {
            Some(Self::MarkedKernels)
        } else {
            None
        }
    }
}

/// A module of IR without the functions that reach a mark.
pub(super) struct Pruned {
    pub ir: String,
    /// The cause for each kernel that is gone, by its symbol.
    pub causes: BTreeMap<String, String>,
}

/// The definition of a function in the text of a module.
struct Function<'a> {
    /// As the IR spells it, which may be in quotes.
    name: &'a str,
    is_kernel: bool,
    place: Range<usize>,
    text: &'a str,
}

pub(super) fn prune(ir: &str) -> Pruned {
    let functions = functions(ir);
    let reached = causes_reached(&functions);
    let mut pruned = Pruned {
        ir: String::new(),
        causes: BTreeMap::new(),
    };
    let mut copied = 0;
    for function in &functions {
        let Some(&cause) = reached.get(function.name) else {
            continue;
        };
        pruned.ir += &ir[copied..function.place.start];
        // A table of functions may still name it, and then the link fails.
        pruned.ir += &format!("declare hidden void @{}()\n", function.name);
        copied = function.place.end;
        if function.is_kernel {
            let symbol = unescaped(function.name.trim_matches('"'));
            pruned.causes.insert(symbol, unescaped(cause));
        }
    }
    pruned.ir += &ir[copied..];
    pruned
}

/// LLVM prints a definition from a line that starts with `define` to one that is only `}`.
fn functions(ir: &str) -> Vec<Function<'_>> {
    let mut functions = Vec::new();
    let mut open = None;
    let mut end = 0;
    for line in ir.split_inclusive('\n') {
        if line.starts_with("define ") {
            open = Some((end, line));
        }
        end += line.len();
        if line.trim_end() == "}"
            && let Some((start, head)) = open.take()
            && let Some(name) = symbols_in(head).next()
        {
            functions.push(Function {
                name,
                is_kernel: head.contains(" amdgpu_kernel "),
                place: start..end,
                text: &ir[start..end],
            });
        }
    }
    functions
}

/// The cause of a mark that each function has or calls, however indirectly.
fn causes_reached<'a>(functions: &[Function<'a>]) -> HashMap<&'a str, &'a str> {
    let mut callers = HashMap::<&str, Vec<&str>>::new();
    let mut pending = Vec::new();
    for function in functions {
        for callee in symbols_in(function.text) {
            callers.entry(callee).or_default().push(function.name);
        }
        pending.extend(first_cause(function.text).map(|cause| (function.name, cause)));
    }
    let mut reached = HashMap::new();
    while let Some((name, cause)) = pending.pop() {
        if !reached.contains_key(name) {
            reached.insert(name, cause);
            pending.extend(callers[name].iter().map(|&caller| (caller, cause)));
        }
    }
    reached
}

fn first_cause(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(MARK)?;
    let (cause, _) = rest.split_once('"')?;
    // Assembly has a quote of its own.
    Some(cause.trim_end_matches("\\22"))
}

/// Each name that follows an `@`.
fn symbols_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('@').filter_map(|(at, _)| {
        let rest = &text[at + 1..];
        let length = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"')? + 2,
            None => rest.find(|it: char| !it.is_ascii_alphanumeric() && !"-$._".contains(it))?,
        };
        Some(&rest[..length])
    })
}

/// In quotes, the IR has `\C3` for that byte.
fn unescaped(text: &str) -> String {
    let mut parts = text.split('\\');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let (digits, rest) = part.split_at_checked(2).unwrap_or_default();
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
