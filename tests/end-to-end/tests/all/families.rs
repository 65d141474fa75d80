//! Large libraries: demangled names, families, variants, and code that is not embedded.

use std::process::Command;

use insta::assert_snapshot;
use test_builders::{CodeObject, Kernel, bundle};
use test_device::{Hip, TestDevice};
use test_operations::Operation;
use test_operations::Report;
use test_support::{corpus, stdout_of};

use crate::package::{OBJECTS, Package, SAXPY, like_saxpy, saxpy};

// llvm-cxxfilt: void blas::scale<float>(float*), and likewise for double
const SCALE_FLOAT: &str = "_ZN4blas5scaleIfEEvPT_";
const SCALE_DOUBLE: &str = "_ZN4blas5scaleIdEEvPT_";

/// The first kernel's code: each symbol, with its object's path and variant.
fn code(report: &Report) -> Vec<String> {
    let record = &report.record;
    let describe = |code: &registry_model::record::Code| {
        let object = &record.objects[code.object];
        format!(
            "{} {} {}",
            code.entry.symbol,
            object.path,
            object.variant.as_deref().unwrap_or("-")
        )
    };
    record.kernels[0].code.iter().map(describe).collect()
}

#[test]
fn a_demangled_name_finds_one_kernel_or_lists_the_candidates() {
    let package = Package::new(OBJECTS, r#"scale = { symbol = "scale<double>" }"#);
    package.object(
        "gfx90a",
        [SCALE_FLOAT, SCALE_DOUBLE].map(|name| Kernel::new(name).pointer()),
    );
    assert_eq!(
        code(&package.accept()),
        [format!("{SCALE_DOUBLE} kernels/gfx90a.hsaco -")]
    );

    package.declare(OBJECTS, "scale = {}");
    assert_snapshot!(package.refusal());

    package.object("gfx1100", [Kernel::new("scale").pointer()]);
    assert_eq!(code(&package.accept()), ["scale kernels/gfx1100.hsaco -"]);
}

#[test]
fn a_kernels_own_objects_and_targets_narrow_what_is_compared() {
    let keys = format!("{OBJECTS}\ntargets = [\"gfx90a\", \"gfx1100\", \"gfx1201\"]");
    let package = Package::new(&keys, r#"saxpy = { targets = ["gfx90a"] }"#);
    package.object("gfx90a", [saxpy()]);
    package.object("gfx1100", [Kernel::new("saxpy").pointer()]);
    assert_eq!(code(&package.accept()), ["saxpy kernels/gfx90a.hsaco -"]);

    package.object_at("other/a.co", "gfx90a", [Kernel::new("saxpy")]);
    package.declare(OBJECTS, r#"saxpy = { objects = ["other/*.co"] }"#);
    assert_eq!(code(&package.accept()), ["saxpy other/a.co -"]);
}

#[test]
fn a_family_has_its_members_in_the_lock_and_not_their_phases() {
    let family = r#"layer = { symbols = ["layer*"], phases = ["{}_prep"] }"#;
    let package = Package::new(OBJECTS, family);
    package.object(
        "gfx90a",
        ["layer0", "layer0_prep", "layer1", "layer1_prep", "other"].map(like_saxpy),
    );
    assert_eq!(
        code(&package.accept()),
        [
            "layer0 kernels/gfx90a.hsaco -",
            "layer1 kernels/gfx90a.hsaco -"
        ]
    );
    assert!(
        package
            .read("kernels.lock")
            .contains("symbols = [\n    \"layer0\",\n    \"layer1\",\n]")
    );

    package.object("gfx1100", ["layer2", "layer2_prep"].map(like_saxpy));
    assert_eq!(package.codes(Operation::Build), ["error[outdated-lock]"]);
}

#[test]
fn a_variants_file_is_not_plain_code_and_fills_no_gap() {
    let keys = "objects = [\"native/*/k.co\"]\nvariants.fp8 = [\"native/*-fp8/k.co\"]";
    let package = Package::new(keys, "saxpy = {}");
    package.object_at("native/gfx1100/k.co", "gfx1100", [saxpy()]);
    package.object_at(
        "native/gfx1100-fp8/k.co",
        "gfx1100",
        [saxpy().code(&[8; 4])],
    );
    assert_eq!(
        code(&package.accept()),
        [
            "saxpy native/gfx1100-fp8/k.co fp8",
            "saxpy native/gfx1100/k.co -"
        ]
    );

    package.object_at("native/gfx1201-fp8/k.co", "gfx1201", [saxpy()]);
    package.declare(&format!("{keys}\ntargets = [\"gfx1201\"]"), "saxpy = {}");
    assert!(package.refusal().contains("error[missing-target]"));
}

#[test]
fn code_that_is_not_embedded_need_not_be_there() {
    let package = Package::saxpy();
    package.declare(OBJECTS, &SAXPY.replace("args =", "embed = false, args ="));
    let present = package.run(Operation::Build);
    assert!(present.record.embedded.is_empty());

    package.remove("kernels/gfx90a.hsaco");
    assert_eq!(package.codes(Operation::Build), [""; 0]);
    assert_eq!(package.codes(Operation::Audit), ["warning[missing-file]"]);
    assert_eq!(code(&package.accept()), code(&present));
    assert_eq!(
        code(&package.run(Operation::Accept { prune: true })),
        ["saxpy kernels/gfx1100.hsaco -"]
    );

    package.remove("kernels/gfx1100.hsaco");
    assert_eq!(package.codes(Operation::Build), [""; 0]);
    package.declare(OBJECTS, "saxpy = {}");
    assert_eq!(package.codes(Operation::Build), ["error[missing-file]"]);
}

const ATTENTION: &str = r#"[package.metadata.kernel-registry.kernels.attention]
objects = ["pa/*.co"]
symbols = ["*pa_*noquant*", "*pa_*_mtp_*"]
skip-args = ["pad"]
args = [
    "out: *mut c_void", "q: *const c_void", "k: *const c_void", "v: *const c_void", "block_tables: *const u32",
    "context_lengths: *const u32", "k_scale: *const f32", "v_scale: *const f32", "scale: f32", "max_blocks: u32",
    "batch: u32", "q_stride: u32", "block_stride: u32", "kv_stride: u32", "group: u32", "q_offsets: *const u32",
]
"#;

/// Gives the argument at each position a value from which that position can be read.
const LAUNCH_EVERY_MEMBER: &str = "
use registry_runtime::{Device, DevicePtr, Launch};
registry_runtime::kernel_registry!();

fn main() -> registry_runtime::Result<()> {
    let device = Device::open(0)?;
    let stream = device.stream()?;
    fn at<T>(address: isize) -> DevicePtr<T> { DevicePtr::<u8>::null().offset(address).cast() }
    let args = attention::args(
        at::<u8>(100), at::<u8>(101), at::<u8>(102), at::<u8>(103), at::<u32>(104), at::<u32>(105),
        at::<f32>(106), at::<f32>(107), f32::from_bits(108), 109, 110, 111, 112, 113, 114, at::<u32>(115),
    );
    for member in ATTENTION.members() {
        let function = ATTENTION.select().member(member).load(&device)?;
        unsafe { function.launch(&stream, Launch::with_required_block([2, 3]), &args)? };
    }
    stream.synchronize()
}";

/// Each argument's offset and size by `llvm-readobj`, and whether it is a filler.
fn arguments_by_llvm(object: &[u8]) -> Vec<(usize, usize, bool)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, object).unwrap();
    let notes = stdout_of(
        Command::new("llvm-readobj-22")
            .arg("--notes")
            .arg(file.path()),
    );
    let arguments = notes
        .split("- .")
        .filter(|item| item.contains("value_kind:"));
    let read = |item: &str| {
        let value = |key| {
            item.split_once(key)
                .unwrap()
                .1
                .split_whitespace()
                .next()
                .unwrap()
        };
        (
            value("offset:").parse().unwrap(),
            value(".size:").parse().unwrap(),
            value("name:") == "pad",
        )
    };
    arguments.map(read).collect()
}

#[test]
#[ignore = "needs the corpus, HIP and LLVM"]
fn a_family_of_real_assembly_kernels_gets_each_argument_where_llvm_says() {
    assert!(ATTENTION.lines().count() < 15);
    let package = Package::new("", "");
    package.write_manifest(ATTENTION);
    package.copy_folder(&corpus("A8").join("gfx942/pa"), "pa");
    package.write("src/main.rs", LAUNCH_EVERY_MEMBER);
    package.accept();

    let device = TestDevice::new(Hip::V6, &["gfx942"]).without_kernels();
    let output = device.output(&mut Command::new(package.build()));
    assert!(output.status.success(), "{}", output.stderr);
    assert_eq!(output.dispatches.len(), 24);
    for dispatch in output.dispatches {
        assert_eq!(
            (dispatch.blocks(), dispatch.block),
            ([2, 3, 1], [256, 1, 1])
        );
        let mut values = 100u64..;
        for (offset, size, is_filler) in arguments_by_llvm(&dispatch.object.code) {
            let expected = if is_filler { 0 } else { values.next().unwrap() };
            assert_eq!(
                dispatch.kernarg[offset..][..size],
                expected.to_le_bytes()[..size],
                "at {offset}"
            );
        }
        assert_eq!(values.start, 116);
    }
}

#[test]
fn a_generic_target_needs_code_for_each_of_its_gpus() {
    let package = Package::new(OBJECTS, "k = {}");
    for number in [1100, 1101, 1102, 1103, 1150, 1151, 1152, 1153] {
        package.object(&format!("gfx{number}"), [Kernel::new("k")]);
    }
    package.accept();
    package.declare(OBJECTS, r#"k = { targets = ["gfx11-generic"] }"#);
    assert_eq!(package.codes(Operation::Build), ["error[missing-target]"]);
}

#[test]
fn a_bundle_must_be_there_if_any_of_its_objects_is_embedded() {
    let kernels = "a = { embed = false }\nb = {}";
    let package = Package::new("objects = ['*.hipfb']", kernels);
    let object = |target, name| CodeObject::new(target).kernel(like_saxpy(name)).build();
    let [a, b] = [object("gfx90a", "a"), object("gfx1100", "b")];
    package.write("k.hipfb", bundle(&[("gfx90a", &a), ("gfx1100", &b)]));
    package.accept();
    package.remove("k.hipfb");
    for operation in [
        Operation::Build,
        Operation::BuildWithoutPin,
        Operation::Audit,
    ] {
        assert_eq!(package.codes(operation), ["error[missing-file]"]);
    }
}

#[test]
fn an_equal_copy_is_no_duplicate_while_the_pinned_one_is_absent() {
    let package = Package::new(OBJECTS, "saxpy = { embed = false }");
    package.object_at("kernels/a.hsaco", "gfx1100", [saxpy()]);
    package.object_at("kernels/b.hsaco", "gfx1100", [saxpy(), like_saxpy("other")]);
    package.accept();
    package.remove("kernels/a.hsaco");
    assert_eq!(package.codes(Operation::Audit), ["warning[missing-file]"]);
}
