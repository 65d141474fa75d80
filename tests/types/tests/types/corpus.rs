//! Signatures that `llvm-cxxfilt` reads from real libraries' names, held against those libraries.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use registry_formats::code_object::CodeObject;
use registry_formats::container::for_each_object;
use registry_formats::types::TypeReader;
use registry_formats::{code_object, fatbin, ptx};
use registry_model::layout::Slot;
use registry_model::record::Arg;
use registry_model::types::{CType, Evidence, Source, judge};
use test_support::{ScratchCrate, corpus, stdout_of};

use crate::{object, plain_args};

/// Each C type, its Rust twin, and a wrong type of the same size.
const SCALARS: [(&str, &str, &str); 15] = [
    ("bool", "bool", "i8"),
    ("char", "i8", "bool"),
    ("signed char", "i8", "u8"),
    ("unsigned char", "u8", "i8"),
    ("short", "i16", "u16"),
    ("unsigned short", "u16", "i16"),
    ("int", "i32", "f32"),
    ("unsigned int", "u32", "i32"),
    ("long", "i64", "f64"),
    ("unsigned long", "u64", "f64"),
    ("long long", "i64", "u64"),
    ("unsigned long long", "u64", "f64"),
    ("float", "f32", "u32"),
    ("double", "f64", "i64"),
    ("__half", "u16", "i16"),
];

struct Found {
    symbol: String,
    args: Vec<Arg>,
    evidence: Vec<Evidence>,
}

fn kernels_of(id: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for_each_object(&std::fs::read(corpus(id)).unwrap(), |bytes| {
        let object = CodeObject::parse(bytes)?;
        let reader = TypeReader::new(&object);
        for kernel in &object.kernels {
            let (args, evidence) = (plain_args(kernel), reader.evidence(kernel)?);
            found.push(Found {
                symbol: kernel.name.to_owned(),
                args,
                evidence,
            });
        }
        Ok(())
    })
    .unwrap();
    found
}

/// The parameters of each mangled symbol, as `llvm-cxxfilt` prints them.
fn demangle(kernels: &[Found]) -> BTreeMap<&str, Vec<String>> {
    let symbols = kernels
        .iter()
        .map(|kernel| &*kernel.symbol)
        .filter(|s| s.starts_with("_Z"));
    let mut all: BTreeMap<_, _> = symbols.map(|symbol| (symbol, Vec::new())).collect();
    let text = (Vec::from_iter(all.keys()).chunks(200))
        .map(|symbols| stdout_of(Command::new("llvm-cxxfilt-22").args(symbols)))
        .collect::<String>();
    for (parameters, line) in all.values_mut().zip(text.lines()) {
        // From the closing parenthesis back to its partner.
        let (mut depth, mut end) = (0, line.len() - 1);
        for (at, c) in line.char_indices().rev() {
            depth += i32::from(")>".contains(c)) - i32::from("(<".contains(c));
            if (depth, c) == (1, ',') || depth == 0 {
                parameters.insert(0, line[at + 1..end].trim().to_owned());
                end = at;
            }
            if depth == 0 {
                break;
            }
        }
    }
    all.values_mut()
        .for_each(|parameters| parameters.retain(|c| !c.is_empty()));
    all
}

/// The Rust twin of a C type, and its mutants; `None` for a struct or an enum.
fn twin(c: &str) -> Option<(String, Vec<String>)> {
    if let Some(pointee) = c.strip_suffix('*') {
        let (access, pointee) = pointee
            .strip_suffix(" const")
            .map_or(("mut", pointee), |p| ("const", p));
        let (right, wrong) = twin(pointee).unwrap_or(("c_void".into(), Vec::new()));
        let wrong = wrong.iter().filter(|wrong| !wrong.starts_with("*const"));
        let mut mutants: Vec<_> = wrong.map(|wrong| format!("*{access} {wrong}")).collect();
        mutants.extend((access == "mut").then(|| format!("*const {right}")));
        return Some((format!("*{access} {right}"), mutants));
    }
    if let Some(arguments) = c.strip_prefix("HIP_vector_type<") {
        let (lane, count) = arguments.strip_suffix("u>")?.split_once(", ")?;
        let (right, wrong) = twin(lane)?;
        return Some((
            format!("[{right}; {count}]"),
            vec![format!("[{}; {count}]", wrong[0])],
        ));
    }
    SCALARS
        .iter()
        .find(|row| row.0 == c)
        .map(|row| (row.1.to_owned(), vec![row.2.to_owned()]))
}

fn declare(c: &str, arg: &Arg) -> String {
    twin(c).map_or_else(|| format!("Struct{}", arg.size), |(right, _)| right)
}

#[test]
#[ignore = "needs the corpus and llvm-cxxfilt-22"]
fn demangled_signatures_pass_and_mutated_ones_are_refused() {
    let (mut total, mut mangled, mut mutants) = (0, 0, 0);
    for id in ["A1", "A2", "A3", "A4", "A5", "A6"] {
        let kernels = kernels_of(id);
        let signatures = demangle(&kernels);
        total += kernels.len();
        for Found {
            symbol,
            args,
            evidence,
        } in &kernels
        {
            let Some(parameters) = signatures.get(&**symbol) else {
                continue;
            };
            mangled += 1;
            assert!(
                evidence.iter().any(|e| e.source == Source::MangledName),
                "{symbol}"
            );
            assert_eq!(parameters.len(), args.len(), "{symbol}");
            let findings = |index: usize, declared: &str| {
                let mut args = args.clone();
                args[index].ty = Some(declared.parse().unwrap());
                judge(&args, evidence).remove(index).mismatches
            };
            for (index, c) in parameters.iter().enumerate() {
                assert_eq!(findings(index, &declare(c, &args[index])), [], "{symbol}");
                for wrong in twin(c).into_iter().flat_map(|(_, wrong)| wrong) {
                    assert_ne!(findings(index, &wrong), [], "{symbol}: `{wrong}` for `{c}`");
                    mutants += 1;
                }
            }
        }
    }
    println!("{mangled} mangled names of {total} kernels passed; {mutants} mutants were refused");
    assert_eq!(total, 560 + 33 + 15 + 351 + 25 + 380);
}

/// The whole way, through the build script and the compiler.
#[test]
#[ignore = "needs the corpus and llvm-cxxfilt-22"]
fn a_crate_that_declares_every_demangled_signature_builds() {
    let mut manifest = String::from("[package.metadata.kernel-registry]\nlock = false\n");
    let mut structs = BTreeMap::new();
    let mut declared = 0;
    for id in ["A1", "A2", "A3", "A4", "A5", "A6"] {
        let kernels = kernels_of(id);
        for (symbol, parameters) in demangle(&kernels) {
            let args = &kernels
                .iter()
                .find(|kernel| kernel.symbol == symbol)
                .unwrap()
                .args;
            let types = parameters
                .iter()
                .zip(args)
                .map(|(c, arg)| (declare(c, arg), arg));
            structs.extend(
                types
                    .clone()
                    .filter(|(ty, _)| ty.starts_with("Struct"))
                    .map(|(ty, arg)| (ty, arg.size)),
            );
            let args: Vec<_> = types
                .map(|(ty, arg)| format!("{}: {ty}", arg.name))
                .collect();
            declared += 1;
            writeln!(
                manifest,
                "[package.metadata.kernel-registry.kernels.k{declared}]"
            )
            .unwrap();
            writeln!(
                manifest,
                "objects = ['{id}']\nsymbol = '{symbol}'\nargs = {args:?}"
            )
            .unwrap();
        }
    }
    assert!(
        structs.contains_key("Struct1"),
        "rocRAND's distributions are empty structs"
    );
    let mut main = String::from("registry_runtime::kernel_registry!();\nfn main() {}\n");
    for (name, size) in structs {
        let body = if size == 1 {
            String::new()
        } else {
            format!("([u8; {size}])")
        };
        writeln!(
            main,
            "#[derive(registry_runtime::KernelArg)] #[repr(C)] pub struct {name}{body};"
        )
        .unwrap();
    }
    let scratch = ScratchCrate::new("demangled-signatures", &manifest);
    scratch.write("src/main.rs", main);
    for id in ["A1", "A2", "A3", "A4", "A5", "A6"] {
        scratch.copy(&corpus(id), id);
    }
    stdout_of(&mut scratch.cargo("check"));
    println!("{declared} distinct signatures were declared");
}

/// CUDA libraries have far wilder names. Each is read as if it were an AMD kernel's.
fn cuda_names_agree_with_the_demangler(ids: &[&str]) {
    let names = object("names");
    let names = CodeObject::parse(&names).unwrap();
    let reader = TypeReader::new(&names);
    let mut kernels = BTreeMap::new();
    for id in ids {
        for fatbin in fatbin::scan(&std::fs::read(corpus(id)).unwrap()).unwrap() {
            for entry in fatbin.ptx_entries() {
                let found = ptx::kernels(&entry.decode().unwrap()).unwrap();
                kernels.extend(
                    found
                        .into_iter()
                        .map(|kernel| (kernel.name.clone(), kernel)),
                );
            }
        }
    }
    let read = |cuda: &ptx::PtxKernel| {
        let arg = |param: &ptx::Param| code_object::ArgMetadata {
            slot: Slot {
                size: param.size,
                kind: "by_value",
                ..Slot::default()
            },
            ..Default::default()
        };
        let kernel = code_object::AmdKernel {
            name: &cuda.name,
            args: cuda.params.iter().map(arg).collect(),
            ..Default::default()
        };
        let mut evidence = reader.evidence(&kernel).unwrap();
        for unread in evidence.extract_if(.., |evidence| evidence.unread.is_some()) {
            println!("{}: {:?}", cuda.name, unread.unread);
        }
        evidence.extend(registry_formats::types::ptx_evidence(cuda));
        Found {
            symbol: cuda.name.clone(),
            args: plain_args(&kernel),
            evidence,
        }
    };
    let mut kernels: Vec<_> = kernels.values().map(read).collect();
    let total = kernels.len();
    kernels.retain(|kernel| {
        kernel
            .evidence
            .iter()
            .any(|e| e.source == Source::MangledName)
    });
    let signatures = demangle(&kernels);
    for Found {
        symbol,
        args,
        evidence,
    } in &kernels
    {
        assert_eq!(signatures[&**symbol].len(), args.len(), "{symbol}");
        // The demangler takes a `T_` that first came up in a lambda's host function for that
        // function's parameter, where the kernel's own is meant; the sizes in the PTX show it.
        if symbol.contains("EUl") {
            continue;
        }
        for (index, c) in signatures[&**symbol].iter().enumerate() {
            let Some((right, wrong)) = twin(c) else {
                continue;
            };
            let is_refused = |declared: &str| {
                let mut args = args.clone();
                // On Windows `long` has 32 bits.
                let is_narrow = c.ends_with("long") && args[index].size == 4;
                let declared = declared.replace("64", if is_narrow { "32" } else { "64" });
                args[index] = Arg {
                    pointer: c.ends_with('*'),
                    ty: declared.parse().ok(),
                    ..args[index].clone()
                };
                !judge(&args, evidence)[index].mismatches.is_empty()
            };
            assert!(!is_refused(&right), "{symbol}: `{right}` for `{c}`");
            let is_known = evidence[0].args[index].ty != CType::Unknown;
            assert!(
                !is_known || wrong.iter().all(|wrong| is_refused(wrong)),
                "{symbol}: `{c}`"
            );
        }
    }
    println!(
        "{} of {total} CUDA kernels' names were understood",
        kernels.len()
    );
    assert!(kernels.len() * 10 > total * 9);
}

#[test]
#[ignore = "needs the corpus and llvm-cxxfilt-22"]
fn nvjpeg_names_agree_with_the_demangler() {
    cuda_names_agree_with_the_demangler(&["N1", "N2", "N4"]);
}

#[test]
#[ignore = "needs the large corpus and llvm-cxxfilt-22"]
fn large_cusparse_names_agree_with_the_demangler() {
    cuda_names_agree_with_the_demangler(&["N6"]);
}

#[test]
#[ignore = "needs the corpus"]
fn hand_written_assembly_says_nothing_of_values() {
    let mut objects = 0;
    for file in std::fs::read_dir(corpus("A8").join("gfx942")).unwrap() {
        let path = file.unwrap().path();
        if path.is_file() {
            let bytes = std::fs::read(path).unwrap();
            let object = CodeObject::parse(&bytes).unwrap();
            for evidence in TypeReader::new(&object)
                .evidence(&object.kernels[0])
                .unwrap()
            {
                // One of them was assembled with line tables.
                if let Some(why) = &evidence.unread {
                    assert!(why.contains("only line tables"), "{why}");
                    continue;
                }
                assert_eq!(evidence.source, Source::Metadata);
                let is_access =
                    |ty: &CType| ["?", "*const ?", "*mut ?"].contains(&&*ty.to_string());
                assert!(
                    evidence.args.iter().all(|arg| is_access(&arg.ty)),
                    "{evidence:?}"
                );
            }
            objects += 1;
        }
    }
    assert!(objects > 10, "{objects}");
}
