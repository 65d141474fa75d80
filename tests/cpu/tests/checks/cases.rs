//! Reads the comments in `kernels/`, which say how to launch each kernel and where its fault is.
//!
//! The line before a kernel is like `// <<<4, 16x16, 512>>>(ints(64), zeros(1), 64)`: the grid, the
//! block, any dynamic LDS, and the [arguments](Value). These may follow it:
//! - `cooperative`;
//! - `gives 7`: the first word of the last buffer, after the right kernel has run;
//! - `on gfx90a gfx942`: the only processors that have the kernel.
//!
//! `// fault: KIND` marks a line that a report may name. Outside the kernel it is
//! `// fault of KERNEL: KIND`.

use std::fs;
use std::path::PathBuf;

/// A right kernel, and its faulty twin if it has one.
#[derive(Default)]
pub struct Case {
    pub name: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_lds: u32,
    pub arguments: Vec<Value>,
    pub cooperative: bool,
    pub gives: Option<i32>,
    /// Empty if every processor has the kernel.
    pub processors: Vec<String>,
    pub marks: Vec<Mark>,
}

/// An argument. Lengths are in words of four bytes.
#[derive(Clone, Copy)]
pub enum Value {
    /// A number, or `null`.
    Number(u64),
    /// A read-only view. Element `i` is `(37 * i + 11) % 100`.
    Ints(usize),
    /// The same numbers as floats.
    Floats(usize),
    /// A view that may be written.
    Zeros(usize),
    /// A view that may be written, and starts where the argument before it ends.
    Following(usize),
    /// A read-only view of the same words as the argument before it.
    Same,
    /// A pointer to a whole allocation.
    Raw(usize),
    /// A struct of such a pointer and its length.
    Span(usize),
    /// A pointer to so many pointers, each to an allocation of 50 words.
    Table(usize),
}

/// A line with a planted fault.
#[derive(Debug, PartialEq)]
pub struct Mark {
    /// The fault's kind, as reports spell it.
    pub kind: String,
    /// Such as `kernels/races.hip:12`.
    pub place: String,
}

pub fn folder() -> PathBuf {
    test_support::repository().join("tests/cpu/tests/checks/kernels")
}

pub fn all() -> Vec<Case> {
    let files = [
        "bounds", "barriers", "races", "unset", "waits", "progress", "right",
    ];
    files.into_iter().flat_map(cases_in).collect()
}

fn cases_in(stem: &str) -> Vec<Case> {
    let file = format!("{stem}.hip");
    let text = fs::read_to_string(folder().join(&file)).unwrap();
    let mut cases: Vec<Case> = Vec::new();
    let mut marks = Vec::new();
    let mut line_before = "";
    for (line, number) in text.lines().zip(1..) {
        if let Some(rest) = line.strip_prefix("KERNEL(") {
            let (name, _) = rest.split_once(')').unwrap();
            cases.push(parse_launch(name, line_before));
        }
        if let Some((_, rest)) = line.split_once("// fault") {
            let (owner, kind) = rest.split_once(": ").unwrap();
            let owner = match owner.strip_prefix(" of ") {
                Some(name) => name.to_owned(),
                None => cases.last().unwrap().name.clone(),
            };
            let (kind, place) = (kind.to_owned(), format!("kernels/{file}:{number}"));
            marks.push((owner, Mark { kind, place }));
        }
        line_before = line;
    }
    for (owner, mark) in marks {
        let case = cases.iter_mut().find(|case| case.name == owner);
        case.expect("a mark's kernel").marks.push(mark);
    }
    cases
}

fn parse_launch(name: &str, line: &str) -> Case {
    let launch = line.strip_prefix("// <<<").expect(name);
    let (shape, rest) = launch.split_once(">>>(").unwrap();
    let (arguments, options) = rest.rsplit_once(')').unwrap();
    let shape: Vec<&str> = shape.split(", ").collect();
    let mut case = Case {
        name: name.to_owned(),
        grid: parse_dimensions(shape[0]),
        block: parse_dimensions(shape[1]),
        dynamic_lds: shape.get(2).map_or(0, |bytes| bytes.parse().unwrap()),
        arguments: arguments.split_terminator(", ").map(parse_value).collect(),
        ..Case::default()
    };
    let mut words = options.split_whitespace();
    while let Some(word) = words.next() {
        match word {
            "cooperative" => case.cooperative = true,
            "gives" => case.gives = Some(words.next().unwrap().parse().unwrap()),
            "on" => case.processors = words.by_ref().map(str::to_owned).collect(),
            _ => panic!("{name} has the unknown option `{word}`"),
        }
    }
    case
}

fn parse_dimensions(text: &str) -> [u32; 3] {
    let mut sizes = [1; 3];
    for (size, number) in sizes.iter_mut().zip(text.split('x')) {
        *size = number.parse().unwrap();
    }
    sizes
}

fn parse_value(text: &str) -> Value {
    match text {
        "null" => return Value::Number(0),
        "same" => return Value::Same,
        _ => {}
    }
    let Some((kind, length)) = text.trim_end_matches(')').split_once('(') else {
        return Value::Number(text.parse().unwrap());
    };
    let length = length.parse().unwrap();
    match kind {
        "ints" => Value::Ints(length),
        "floats" => Value::Floats(length),
        "zeros" => Value::Zeros(length),
        "following" => Value::Following(length),
        "raw" => Value::Raw(length),
        "span" => Value::Span(length),
        "table" => Value::Table(length),
        _ => panic!("`{text}` is no argument"),
    }
}
