//! The audit checks the types that a manifest spells out, and rustc those that it only names. Both
//! must give one verdict on every pair of a Rust leaf type and a C leaf type.
//!
//! Each pair is a kernel in a lock that this test writes. One crate declares the Rust type as it
//! is, for the audit to judge. Another declares an alias of it, which leaves it to rustc.

use std::collections::BTreeMap;
use std::fmt::Write;

use test_support::{ScratchCrate, run};

const RUST_LEAVES: [(&str, u32); 11] = [
    ("bool", 1),
    ("u8", 1),
    ("i8", 1),
    ("u16", 2),
    ("i16", 2),
    ("u32", 4),
    ("i32", 4),
    ("f32", 4),
    ("u64", 8),
    ("i64", 8),
    ("f64", 8),
];

/// The leaves that only C has, as the lock spells them. A `long` has either size.
const C_LEAVES: [(&str, u32); 13] = [
    ("char", 1),
    ("f16", 2),
    ("bf16", 2),
    ("int8", 1),
    ("int16", 2),
    ("int32", 4),
    ("int64", 8),
    ("long", 4),
    ("long", 8),
    ("unsigned long", 4),
    ("unsigned long", 8),
    ("Mode", 4),
    ("union(4)", 4),
];

/// Where a leaf stands in an argument.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Value,
    ArrayElement,
    Pointee,
}

impl Position {
    fn around(self, leaf: &str) -> String {
        match self {
            Self::Value => leaf.to_owned(),
            Self::ArrayElement => format!("[{leaf}; 2]"),
            Self::Pointee => format!("*mut {leaf}"),
        }
    }
}

struct Pair {
    rust: &'static str,
    c: &'static str,
    position: Position,
    /// Of the whole argument.
    size: u32,
}

impl Pair {
    fn label(&self) -> String {
        let position = self.position;
        format!(
            "{} for {}",
            position.around(self.rust),
            position.around(self.c)
        )
    }
}

/// A value of another size is refused before its type is looked at, so only pointees differ in size.
fn pairs() -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (rust, rust_size) in RUST_LEAVES {
        for (c, c_size) in RUST_LEAVES.into_iter().chain(C_LEAVES) {
            let mut positions = vec![(Position::Pointee, 8)];
            if rust_size == c_size {
                positions.push((Position::Value, c_size));
                positions.push((Position::ArrayElement, 2 * c_size));
            }
            for (position, size) in positions {
                pairs.push(Pair {
                    rust,
                    c,
                    position,
                    size,
                });
            }
        }
    }
    pairs
}

fn lock(pairs: &[Pair]) -> String {
    let mut lock = String::from("version = 1\nchecks = 2\n");
    for (index, pair) in pairs.iter().enumerate() {
        let kind = match pair.position {
            Position::Pointee => "global_buffer",
            Position::Value | Position::ArrayElement => "by_value",
        };
        let size = pair.size;
        let c_type = pair.position.around(pair.c);
        let _ = write!(
            lock,
            r#"
[kernels.k{index}]
symbols = ["k{index}"]
args = [{{ offset = 0, size = {size}, kind = "{kind}" }}]

[[kernels.k{index}.evidence]]
source = "dwarf"
args = ["{c_type}"]
enums.Mode = {{ size = 4, signed = true, values = {{ FAST = 0 }} }}
"#
        );
    }
    lock
}

/// All that `cargo check` prints of a crate that declares each pair, with its Rust leaf as `spell`
/// writes it.
fn check(name: &str, pairs: &[Pair], spell: fn(usize, &Pair) -> String) -> String {
    let mut metadata = String::from("[package.metadata.kernel-registry.kernels]\n");
    let mut program = String::from("registry_runtime::kernel_registry!();\nfn main() {}\n");
    for (index, pair) in pairs.iter().enumerate() {
        let declared = pair.position.around(&spell(index, pair));
        let _ = writeln!(metadata, "k{index}.args = [\"a: {declared}\"]");
        let _ = writeln!(program, "pub type Alias{index} = {};", pair.rust);
    }
    let scratch = ScratchCrate::new(name, &metadata);
    scratch.write("kernels.lock", lock(pairs));
    scratch.write("src/main.rs", program);
    // As on docs.rs, the lock stands in for the binaries.
    let output = run(scratch.cargo("check").env("DOCS_RS", "1"));
    String::from_utf8(output.stderr).unwrap()
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// The finding's code for each kernel that has one, by the kernel's number.
type Verdicts = BTreeMap<usize, String>;

fn verdicts_of_the_audit(pairs: &[Pair]) -> Verdicts {
    let printed = check("leaves-by-the-audit", pairs, |_, pair| pair.rust.to_owned());
    let mut verdicts = Verdicts::new();
    for line in printed.lines() {
        if let Some(code) = between(line, "error[", "]")
            && let Some(number) = between(line, "in `k", "`")
        {
            verdicts.insert(number.parse().unwrap(), code.to_owned());
        }
    }
    verdicts
}

fn verdicts_of_rustc(pairs: &[Pair]) -> Verdicts {
    let printed = check("leaves-by-rustc", pairs, |index, _| format!("Alias{index}"));
    let mut verdicts = Verdicts::new();
    for error in printed.split("does not match kernel `k").skip(1) {
        let (number, rest) = error.split_once('`').unwrap();
        let code = between(rest, "[", "]").unwrap();
        verdicts.insert(number.parse().unwrap(), code.to_owned());
    }
    verdicts
}

#[test]
fn the_audit_and_rustc_agree_on_every_pair_of_leaves() {
    let pairs = pairs();
    let audit = verdicts_of_the_audit(&pairs);
    let rustc = verdicts_of_rustc(&pairs);
    assert!(audit.len() > 200, "the audit refused only {}", audit.len());

    let mut disagreements = Vec::new();
    for (index, pair) in pairs.iter().enumerate() {
        let verdicts = [audit.get(&index), rustc.get(&index)];
        if verdicts[0] != verdicts[1] {
            disagreements.push(format!("{}: {verdicts:?}", pair.label()));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
