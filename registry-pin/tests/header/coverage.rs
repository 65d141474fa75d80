//! The cases leave out nothing of our header, so a function cannot be added without a comparison.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use test_support::stdout_of;

use crate::{Header, case, gpu_flags, our_headers};

/// A function that our header writes out for sources to call. An instance of a template has the
/// same place in the text as the template. Sources get their groups from functions, not from constructors.
const PUBLIC: &str = r#"functionDecl(
    isExpansionInFileMatching("src/compile/include/"),
    unless(isExpansionInFileMatching("kernel_registry/(host|left_out)/")),
    unless(anyOf(isImplicit(), isDefaulted(), matchesName("^::(kernel_registry::|__ocml_)"))),
    unless(cxxConstructorDecl(matchesName("^::cooperative_groups::"))),
    unless(hasAncestor(functionDecl()))
).bind("function")"#;

const CASES: [(Header, &str); 8] = [
    (Header::WithoutLibraries, "basics.hip"),
    (Header::Bundled, "hip/values.hip"),
    (Header::Bundled, "hip/documented.hip"),
    (Header::Cuda, "cuda/documented.cu"),
    (Header::Cuda, "cuda/rounding.cu"),
    (Header::Cuda, "cuda/values.cu"),
    (Header::Cuda, "grid.hip"),
    (Header::Cuda, "printf.hip"),
];

#[test]
#[ignore = "needs clang-tools-22 and the device libraries"]
fn the_cases_call_every_function_of_the_header() {
    let mut defined = BTreeSet::new();
    let mut called = BTreeSet::new();
    for (header, cases) in CASES {
        let (more_defined, more_called) = defined_and_called(cases, &gpu_flags(header, "gfx1100"));
        defined.extend(more_defined);
        called.extend(more_called);
    }
    for name in ["__ffs ", "__vsubss4 "] {
        assert!(defined.iter().any(|function| function.contains(name)));
    }
    let left_out: Vec<_> = defined.difference(&called).collect();
    assert!(left_out.is_empty(), "no case calls {left_out:#?}");
}

fn defined_and_called(cases: &str, flags: &[String]) -> (BTreeSet<String>, BTreeSet<String>) {
    let mut query = Command::new("clang-query-22");
    query.args(["-c", "set bind-root false", "-c", "set output dump"]);
    let public = PUBLIC.replace('\n', " ");
    let in_a_case = r#"isExpansionInFileMatching("tests/header/cases/")"#;
    let uses = format!(
        "expr({in_a_case}, anyOf(declRefExpr(to({public})), memberExpr(member({public})), \
         cxxConstructExpr(hasDeclaration({public}))))"
    );
    query.arg("-c").arg(format!("match {public}"));
    query.arg("-c").arg(format!("match {uses}"));
    let output = stdout_of(query.arg(case(cases)).arg("--").args(flags));
    let (defined, called) = output.split_once(" matches.\n").unwrap();
    (functions(defined), functions(called))
}

/// The name and the place of each function that clang-query found. It prints lines such as
/// `FunctionDecl 0x1 </a/bits.h:26:1, col:63> col:23 used __ffs 'int (int)' inline`.
fn functions(output: &str) -> BTreeSet<String> {
    let mut functions = BTreeSet::new();
    for binding in output.split("Binding for \"function\":\n").skip(1) {
        let (before_type, _) = binding.split_once(" '").unwrap();
        let (_, name) = before_type.rsplit_once(' ').unwrap();
        // Each instance of a conversion or a constructor is named after its own type.
        let name = match binding.split(' ').next() {
            Some(kind @ ("CXXConversionDecl" | "CXXConstructorDecl")) => kind,
            _ => name,
        };
        let (_, range) = before_type.split_once('<').unwrap();
        let (range, _) = range.split_once("> ").unwrap();
        functions.insert(format!("{name} at {range}"));
    }
    functions
}

#[test]
fn the_cases_use_every_macro_of_the_header() {
    let cases = text_of(&case(""));
    let words: BTreeSet<&str> = cases.split(|char| !is_in_word(char)).collect();
    let headers = text_of(&our_headers());
    let mut left_out = Vec::new();
    for definition in headers.split("\n#define ").skip(1) {
        let name = definition.split(|char| !is_in_word(char)).next().unwrap();
        let is_public = !name.starts_with("KERNEL_REGISTRY_");
        if is_public && !words.contains(name) {
            left_out.push(name);
        }
    }
    assert_eq!(left_out, [""; 0]);
}

fn is_in_word(char: char) -> bool {
    char.is_alphanumeric() || char == '_'
}

/// All the files below a folder, end to end.
fn text_of(folder: &Path) -> String {
    let mut text = String::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        // No kernel runs what is only for host code, or is left out.
        if path.ends_with("kernel_registry/host") || path.ends_with("kernel_registry/left_out") {
            continue;
        }
        if path.is_dir() {
            text += &text_of(&path);
        } else {
            text += &fs::read_to_string(path).unwrap();
        }
    }
    text
}
