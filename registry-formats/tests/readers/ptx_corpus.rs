//! What NVIDIA's PTX is said to do with its parameters, against the types in its mangled names.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use registry_formats::fatbin;
use registry_formats::ptx::{self, Param, PtxKernel};
use registry_model::claim::{Claim, Kind};
use registry_model::uses::OriginalUses;
use test_support::{corpus, stdout_of};

#[derive(Default, Debug)]
struct Tally {
    kernels: usize,
    claims: usize,
    pointers: usize,
    pointers_found: usize,
    /// Those that are found by their declaration alone.
    pointers_only_declared: usize,
    contradictions: Vec<String>,
}

/// The types of each kernel's parameters, as LLVM's demangler writes them.
fn parameter_types(kernels: &[PtxKernel]) -> BTreeMap<&str, Vec<String>> {
    let mut all = BTreeMap::new();
    for kernels in kernels.chunks(100) {
        let symbols = kernels.iter().map(|kernel| &kernel.name);
        let text = stdout_of(Command::new("llvm-cxxfilt-22").args(symbols));
        for (kernel, line) in kernels.iter().zip(text.lines()) {
            all.insert(kernel.name.as_str(), split_parameters(line));
        }
    }
    all
}

/// Reads from the closing parenthesis back to its partner.
fn split_parameters(signature: &str) -> Vec<String> {
    let mut parameters = Vec::new();
    let (mut depth, mut end) = (0, signature.len() - 1);
    for (at, c) in signature.char_indices().rev() {
        depth += i32::from(")>".contains(c)) - i32::from("(<".contains(c));
        if depth == 0 && at == end {
            break;
        }
        if (depth, c) == (1, ',') || depth == 0 {
            parameters.insert(0, signature[at + 1..end].trim().to_owned());
            end = at;
        }
        if depth == 0 {
            break;
        }
    }
    parameters
}

fn is_pointer(c_type: &str) -> bool {
    c_type.ends_with('*')
}

fn allows(c_type: &str, param: &Param, claim: &Claim) -> bool {
    let is_whole = claim.place() == param.place();
    match c_type.trim_start_matches("unsigned ") {
        _ if is_pointer(c_type) => is_whole && matches!(claim.kind, Kind::Pointer { .. }),
        "float" => is_whole && claim.kind == Kind::F32,
        "double" => is_whole && claim.kind == Kind::F64,
        "__half" => is_whole && claim.kind == Kind::F16,
        "float2" => claim.kind == Kind::F32,
        "double2" => claim.kind == Kind::F64,
        "bool" | "char" | "signed char" | "short" | "int" | "long" | "long long" | "NppiSize"
        | "int2" | "uint2" | "dim3" => claim.kind == Kind::Integer,
        // The name does not tell what is in it.
        _ => true,
    }
}

impl Tally {
    fn add(&mut self, kernel: &PtxKernel, types: &[String], uses: &OriginalUses) {
        assert_eq!(uses.unread, None, "{}", kernel.name);
        self.kernels += 1;
        self.claims += uses.claims.len();
        for claim in &uses.claims {
            let mut params = kernel.params.iter();
            let is_in_place = params.any(|param| param.place().contains(claim.place()));
            let is_aligned = claim.kind == Kind::Integer || claim.offset % claim.size == 0;
            if !is_in_place || !is_aligned {
                (self.contradictions).push(format!("{claim} is out of place: {}", kernel.name));
            }
        }
        if types.len() != kernel.params.len() {
            return;
        }
        for (param, c_type) in kernel.params.iter().zip(types) {
            // The demangler takes a `T_` that first came up in a lambda's host function for that
            // function's parameter, where the kernel's own is meant. The PTX shows a struct there.
            if kernel.name.contains("EUl") && param.ty == ptx::Type::Aggregate {
                continue;
            }
            let mut claims = uses.claims.clone();
            claims.retain(|claim| claim.place().overlaps(param.place()));
            for claim in claims.iter().filter(|claim| !allows(c_type, param, claim)) {
                (self.contradictions).push(format!("{claim} of `{c_type}`: {}", kernel.name));
            }
            if is_pointer(c_type) {
                self.pointers += 1;
                self.pointers_found += claims.len();
                claims.retain(|claim| claim.proof.text == ".ptr");
                self.pointers_only_declared += claims.len();
            }
        }
    }
}

fn check(id: &str, kernels: usize) {
    let bytes = fs::read(corpus(id)).unwrap();
    let mut tally = Tally::default();
    for fatbin in fatbin::scan(&bytes).unwrap() {
        for entry in fatbin.ptx_entries() {
            let text = entry.decode().unwrap();
            let kernels = ptx::kernels(&text).unwrap();
            let types = parameter_types(&kernels);
            for (kernel, followed) in kernels.iter().zip(ptx::follow::follow(&text, &kernels)) {
                tally.add(kernel, &types[kernel.name.as_str()], &followed.uses);
            }
        }
    }
    println!("{id}: {tally:#?}");
    assert_eq!((tally.kernels, tally.contradictions.len()), (kernels, 0));
    assert!(10 * tally.pointers_found >= 9 * tally.pointers);
}

#[test]
#[ignore = "needs the corpus and llvm-cxxfilt-22"]
fn no_claim_on_nvjpeg_contradicts_a_name() {
    for (id, kernels) in [("N1", 200), ("N2", 248), ("N3", 249), ("N4", 249)] {
        check(id, kernels);
    }
}

#[test]
#[ignore = "needs the large corpus and llvm-cxxfilt-22"]
fn large_no_claim_on_cusparse_contradicts_a_name() {
    check("N6", 5997);
}
