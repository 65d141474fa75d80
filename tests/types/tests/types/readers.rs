//! What the readers find in clang's output. The expected types and offsets follow from the sources.

use registry_formats::code_object::{AmdKernel, ArgMetadata, CodeObject};
use registry_formats::ptx;
use registry_formats::types::TypeReader;
use registry_model::layout::Slot;
use registry_model::types::{CType, Evidence, Source};

use crate::{evidence, object};

pub fn joined(items: &[impl ToString]) -> String {
    items
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}

fn signature(object: &str, kernel: &str, source: Source) -> String {
    joined(
        &evidence(object, kernel)
            .iter()
            .find(|e| e.source == source)
            .expect(kernel)
            .args,
    )
}

fn layout(kernel: &str, name: &str) -> String {
    let found = &evidence("catalogue", kernel)[0].structs[name];
    format!("{}/{}: {}", found.size, found.align, joined(&found.fields))
}

fn all_evidence(name: &str) -> Vec<Vec<Evidence>> {
    let bytes = object(name);
    let object = CodeObject::parse(&bytes).unwrap();
    let reader = TypeReader::new(&object);
    object
        .kernels
        .iter()
        .map(|kernel| reader.evidence(kernel).unwrap())
        .collect()
}

/// The types that [`evidence_from_name`] gives, if the name was read.
pub fn from_name(name: &str, sizes: &[u32]) -> Option<String> {
    let found = evidence_from_name(name, sizes);
    let read = found.iter().find(|evidence| evidence.unread.is_none())?;
    Some(joined(&read.args))
}

/// The evidence on a kernel with no DWARF, whose arguments are pointers where their size is 0.
pub fn evidence_from_name(name: &str, sizes: &[u32]) -> Vec<Evidence> {
    let arg = |&size: &u32| match size {
        0 => ArgMetadata {
            slot: Slot {
                size: 8,
                kind: "global_buffer",
                ..Slot::default()
            },
            ..ArgMetadata::default()
        },
        _ => ArgMetadata {
            slot: Slot {
                size,
                kind: "by_value",
                ..Slot::default()
            },
            ..ArgMetadata::default()
        },
    };
    let kernel = AmdKernel {
        name,
        args: sizes.iter().map(arg).collect(),
        ..AmdKernel::default()
    };
    let bytes = object("names");
    let object = CodeObject::parse(&bytes).unwrap();
    TypeReader::new(&object).evidence(&kernel).unwrap()
}

#[test]
fn dwarf_gives_names_and_types() {
    for (kernel, expected) in [
        ("saxpy", "n: u32, a: f32, x: *const f32, y: *mut f32"),
        ("render", "scene: Scene, filter: Filter, clear: bool"),
        (
            "tagged",
            "tag: Empty, handle: Handle, origin: [i32; 2], pixels: *const [f32; 4]",
        ),
    ] {
        assert_eq!(signature("catalogue", kernel, Source::Dwarf), expected);
    }
}

#[test]
fn dwarf_gives_each_field_its_offset() {
    for (kernel, name, expected) in [
        ("count", "Counter", "16/16: 0 count: i32"),
        ("parse", "Header", "5/1: 0 kind: u8, 1 length: u32"),
        ("tagged", "Empty", "1/1: "),
        (
            "render",
            "Light",
            "32/16: 0 colour: [f32; 4], 16 position: [f32; 3], 28 on: bool",
        ),
        (
            "render",
            "Scene",
            "80/16: 0 lights: [Light; 2], 64 weights: *const f32, 72 filter: Filter, \
             76 gain: f16, 78 bias: bf16",
        ),
        (
            "grow",
            "Tree",
            "24/8: 0 branches: *mut Branch, 8 parent: *mut Tree, 16 depth: i32",
        ),
        (
            "flag",
            "Flags",
            "12/4: 0 tag: char, 1 bits(2), 4 union(4), 8 cell: union(4)",
        ),
        (
            "solve",
            "Matrix",
            "64/8: 0 width: i32, 4 n: i32, 8 N: i32, 12 allocator: Empty, 16 cells: [[f64; 3]; 2]",
        ),
        ("mix", "sample_t", "16/8: 0 type: i16, 8 selfID: i64"),
        ("mix", "Extent#2", "4/4: 0 seconds: f32"),
    ] {
        assert_eq!(layout(kernel, name), expected);
    }
}

#[test]
fn dwarf_gives_enumerators() {
    let filter = &evidence("catalogue", "render")[0].enums["Filter"];
    assert_eq!((filter.size, filter.signed), (4, true));
    assert_eq!(
        (filter.values["FILTER_LINEAR"], filter.values["FILTER_NONE"]),
        (1, -1)
    );
}

#[test]
fn evidence_is_the_same_from_both_compilers_and_dwarf_versions() {
    assert_eq!(
        all_evidence("catalogue"),
        all_evidence("catalogue-clang22-dwarf4")
    );
    assert_eq!(
        all_evidence("opencl"),
        all_evidence("opencl-clang22-dwarf5")
    );
}

#[test]
fn evidence_reads_back_from_its_text() {
    for evidence in ["catalogue", "opencl", "names-debug"]
        .map(all_evidence)
        .concat()
        .concat()
    {
        assert_eq!(crate::stored_and_read(&evidence), evidence.clone());
    }
}

#[test]
fn a_name_that_looks_like_another_type_stays_a_name() {
    for name in [
        "f32",
        "",
        "?",
        "*const x",
        "[a; 1]",
        "union(4)",
        "bits(",
        "a: b",
        "\u{1b}[0m\n",
    ] {
        let named = CType::named(name);
        assert!(matches!(&named, CType::Named(text) if !text.contains(char::is_control)));
        assert_eq!(named.to_string().parse(), Ok(named));
    }
}

#[test]
fn a_buffer_that_the_code_only_reads_counts_as_const() {
    assert_eq!(
        signature("catalogue", "copy", Source::Dwarf),
        "from: *const f32, to: *mut f32"
    );
}

#[test]
fn opencl_metadata_gives_built_in_types_but_not_typedefs() {
    assert_eq!(
        signature("opencl", "shade", Source::Metadata),
        "*const [f32; 4], *const i32, *mut f16, [f32; 4], ?, u8, ?, *mut void"
    );
    assert_eq!(
        signature("opencl", "shade", Source::Dwarf),
        "in: *const [f32; 4], table: *const i32, out: *mut f16, eye: [f32; 4], gain: f32, \
         level: u8, total: Total, scratch: *mut void"
    );
}

#[test]
fn images_and_local_pointers_are_not_taken_for_their_c_types() {
    assert_eq!(
        signature("opencl", "sample", Source::Dwarf),
        "image: ?, tile: ?, n: u64"
    );
}

#[test]
fn mangled_names_give_parameter_types() {
    for (kernel, expected) in [
        ("hidden", "*const f64, *mut f64, *const f64, Mode"),
        ("scalars", "bool, char, i8, u16, i64, *mut u64, f16, bf16"),
        ("lengths", "*const long"),
        (
            "vectors",
            "[f32; 4], *const [i32; 2], *mut f16, *const [f32; 4], *mut *mut void",
        ),
        ("generic", "*const f32, *const i16, Span, f32, i16"),
        ("dependent", "?, *mut i32"),
        ("guarded", "*mut u32, *mut u32"),
        ("variadic", "i32, *const f32, *const Span"),
        ("apply", "lambda, *mut f64, *mut f64"),
    ] {
        assert_eq!(signature("names", kernel, Source::MangledName), expected);
    }
}

#[test]
fn dwarf_is_found_by_mangled_name() {
    assert!(
        all_evidence("names-debug")
            .iter()
            .all(|found| found[0].source == Source::Dwarf)
    );
}

#[test]
fn long_is_as_wide_as_the_layout_says() {
    assert_eq!(from_name("_Z1klPm", &[4, 0]).unwrap(), "i32, *mut u32");
}

#[test]
fn a_name_that_is_not_wholly_understood_or_does_not_fit_is_no_evidence() {
    assert_eq!(
        from_name("_Z1kfPf.intern.1234", &[4, 0]).unwrap(),
        "f32, *mut f32"
    );
    for name in [
        "k",
        "_ZN5aiter6kernelE",
        "_Z1kf",
        "_Z1kfPff",
        "_Z1kdPf",
        "_Z1kfd",
        "_Z1kfS0_",
        "_Z1kfPfE",
        "_Z1kIfEDTnw_T_EEfPf",
    ] {
        assert_eq!(from_name(name, &[4, 0]), None, "{name}");
    }
}

#[test]
fn ptx_tells_only_floats_from_integers() {
    let text = ".version 8.0
        .entry plain(.param .u32 a, .param .f32 b, .param .b32 c, .param .u64 d, .param .b8 e[4]) {}
        .entry _Z5namedifPf(.param .b32 a, .param .b32 b, .param .b64 c) {}
        .entry untyped(.param .b32 a) {}";
    let kernels = ptx::kernels(text.as_bytes()).unwrap();
    let found = kernels
        .iter()
        .flat_map(registry_formats::types::ptx_evidence)
        .map(|evidence| joined(&evidence.args));
    assert_eq!(
        found.collect::<Vec<_>>(),
        ["int32, f32, ?, int64, ?", "int32, f32, int64"]
    );
}
