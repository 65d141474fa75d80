use std::fs;
use std::process::Command;

use registry_formats::code_object::{AmdKernel, CodeObject};
use test_builders::{self as build, Arg, Value};

use crate::{assert_refused, fixture, kernels_in, patched};

fn layout(kernel: &AmdKernel<'_>) -> Vec<(u32, u32)> {
    kernel
        .explicit_args()
        .map(|arg| (arg.offset, arg.size))
        .collect()
}

fn object_with(kernel: build::Kernel) -> build::CodeObject {
    build::CodeObject::new("gfx90a").kernel(kernel)
}

fn simple() -> build::Kernel {
    build::Kernel::new("k").pointer().value(4)
}

#[test]
fn clangs_objects_give_their_target_version_and_layout() {
    for (name, target, version, wave_size) in [
        ("gfx90a", "gfx90a", 5, 64),
        ("gfx90a-xnack-on", "gfx90a:xnack+", 5, 64),
        ("gfx90a-xnack-off", "gfx90a:xnack-", 5, 64),
        ("gfx90a-v4", "gfx90a", 4, 64),
        ("gfx942", "gfx942", 5, 64),
        ("gfx1030-v4", "gfx1030", 4, 32),
        ("gfx1100-v6", "gfx1100", 6, 32),
        ("gfx1201", "gfx1201", 5, 32),
        ("gfx11-generic-v6", "gfx11-generic", 6, 32),
    ] {
        let bytes = fixture(&format!("saxpy/{name}.hsaco"));
        let object = CodeObject::parse(&bytes).unwrap();
        assert_eq!(
            (&*object.target.to_string(), object.version),
            (target, version)
        );
        assert_eq!(object.defects(&[]), []);
        let [kernel] = &object.kernels[..] else {
            panic!("{object:?}")
        };
        assert_eq!(layout(kernel), [(0, 4), (4, 4), (8, 8), (16, 8)]);
        let pointers: Vec<_> = kernel.explicit_args().map(|arg| arg.is_pointer()).collect();
        assert_eq!(pointers, [false, false, true, true]);
        // Version 4 reads the block size from the dispatch packet.
        assert_eq!(kernel.kernarg_size, if version == 4 { 24 } else { 280 });
        assert_eq!(kernel.explicit_size(), 24);
        let descriptor = kernel.descriptor.unwrap();
        assert_eq!(descriptor.kernarg_size, Some(kernel.kernarg_size));
        assert_eq!(
            [
                kernel.wave_size,
                descriptor.wave_size,
                object.target.wave_size()
            ],
            [wave_size; 3]
        );
        assert_eq!(kernel.code[..32], object.section(".text").unwrap()[..32]);
        // The kernel is the only thing in `.text`, and its descriptor the only thing in `.rodata`.
        assert_eq!(object.code_from_entry(kernel), object.section(".text"));
        assert_eq!(descriptor.bytes, object.section(".rodata").unwrap());
        let mut astray = kernel.clone();
        let text_size = object.section(".text").unwrap().len() as u64;
        for address in [0, descriptor.entry_address + text_size, u64::MAX] {
            astray.descriptor.as_mut().unwrap().entry_address = address;
            assert_eq!(object.code_from_entry(&astray), None);
        }
    }
}

#[test]
fn structs_padding_lds_and_globals_are_as_the_source_says() {
    for name in ["assorted/gfx1100.hsaco", "assorted/gfx90a-v4.hsaco"] {
        let bytes = fixture(name);
        let object = CodeObject::parse(&bytes).unwrap();
        let kernel = |name| object.kernel(name).unwrap();
        assert_eq!(
            layout(kernel("padded")),
            [(0, 4), (4, 4), (8, 8), (16, 1), (24, 8)]
        );
        assert_eq!(layout(kernel("big_struct")), [(0, 8), (8, 200), (208, 4)]);
        assert_eq!(
            (layout(kernel("blur")), kernel("blur").kernarg_size),
            (vec![(0, 40)], 40)
        );
        assert_eq!(
            (
                kernel("no_arguments").args.len(),
                kernel("no_arguments").kernarg_size
            ),
            (0, 0)
        );
        let reverse = kernel("reverse");
        assert_eq!(
            (reverse.lds_size, reverse.descriptor.unwrap().lds_size),
            (1024, 1024)
        );
        assert_eq!(
            (reverse.max_block_size, reverse.required_block),
            (256, None)
        );
        let global = |name| {
            object
                .globals
                .iter()
                .find(|global| global.name == name)
                .unwrap()
        };
        assert_eq!(
            (global("blocks").size, global("blocks").data),
            (4, Some(&[7, 0, 0, 0][..]))
        );
        assert_eq!((global("table").size, global("table").data), (64, None));
    }
}

#[test]
fn opencl_gives_names_types_and_a_required_block() {
    let bytes = fixture("fixed-block-gfx1100.hsaco");
    let kernel = &CodeObject::parse(&bytes).unwrap().kernels[0];
    assert_eq!(kernel.required_block, Some([64, 2, 1]));
    let args: Vec<_> = kernel
        .explicit_args()
        .map(|a| (a.name.unwrap(), a.type_name.unwrap(), a.is_const))
        .collect();
    assert_eq!(
        args,
        [
            ("input", "int*", true),
            ("output", "int*", false),
            ("bias", "int", false)
        ]
    );
}

#[test]
fn linked_assembly_has_a_note_for_each_kernel_and_gaps_of_its_own() {
    let bytes = fixture("assembly-gfx90a-v4.hsaco");
    assert_eq!(
        kernels_in(&bytes).unwrap(),
        ["gfx90a copy_rows", "gfx90a copy_columns"]
    );
    let kernel = &CodeObject::parse(&bytes).unwrap().kernels[1];
    assert_eq!(layout(kernel), [(0, 8), (16, 8), (24, 8), (32, 4)]);
    assert_eq!(
        (kernel.kernarg_size, kernel.descriptor.unwrap().kernarg_size),
        (48, None)
    );
    assert_eq!(kernel.args[3].name, Some("element count"));
}

#[test]
fn version_3_is_read_and_its_features_are_never_open() {
    let bytes = build::CodeObject::new("gfx906:sramecc+")
        .version(3)
        .kernel(simple())
        .build();
    assert_eq!(kernels_in(&bytes).unwrap(), ["gfx906:sramecc+:xnack- k"]);
    assert_eq!(CodeObject::parse(&bytes).unwrap().version, 3);
}

#[test]
fn what_hip_cannot_load_is_refused_with_the_reason() {
    let good = object_with(simple());
    assert_refused(&good.clone().version(2).build(), "version 2 is too old");
    assert_refused(
        &good.clone().version(7).build(),
        "version 7 is not supported",
    );
    assert_refused(&good.clone().without_symtab().build(), "no `.symtab`");
    assert_refused(
        &good.clone().without_section_headers().build(),
        "no section headers",
    );
    assert_refused(&patched(&good.build(), 16, &[1]), "relocatable");
    assert_refused(&patched(&good.build(), 7, &[65]), "not for HSA");
    assert_refused(
        &build::CodeObject::new("gfx11-generic").version(5).build(),
        "generic version",
    );
    assert_refused(
        &object_with(simple().without_descriptor()).build(),
        "`k.kd` is not exported",
    );
    assert_refused(
        &object_with(simple().kernarg_size(8)).build(),
        "end at 12, beyond",
    );
    assert_refused(
        &object_with(simple().arg(Arg::value(4, 4))).build(),
        "overlap at offset 4",
    );
}

#[test]
fn an_object_with_no_section_headers_can_still_be_described() {
    let bytes = object_with(simple()).without_section_headers().build();
    assert_eq!(
        layout(&CodeObject::parse(&bytes).unwrap().kernels[0]),
        [(0, 8), (8, 4)]
    );
}

#[test]
fn broken_metadata_names_the_kernel_and_the_key() {
    let bytes = object_with(simple().without_key(".kernarg_segment_size")).build();
    assert_refused(
        &bytes,
        "kernel `k`: the metadata has no `.kernarg_segment_size`",
    );
    assert_refused(
        &object_with(simple().key(".vgpr_count", "many")).build(),
        "expected an unsigned",
    );
    // A kernel is never lost in silence: here its note has another type.
    let bytes = object_with(simple()).build();
    let owner = bytes
        .windows(7)
        .position(|window| window == b"AMDGPU\0")
        .unwrap();
    assert_refused(
        &patched(&bytes, owner - 4, &[33]),
        "kernels but no metadata",
    );
}

#[test]
fn unusual_but_legal_metadata_is_accepted() {
    let kernels = [
        build::Kernel::new("no_args_key").without_key(".args"),
        simple().key(".future", Value::map([("nested", Value::array([1, 2]))])),
        build::Kernel::new("zero_block").required_block([0; 3]),
        build::Kernel::new("yaml_name").arg(Arg::value(0, 4).key(".name", false)),
        build::Kernel::new("few_hidden")
            .pointer()
            .arg(Arg::new(8, 8, "hidden_global_offset_x")),
    ];
    let bytes = build::CodeObject::new("gfx1100").kernels(kernels).build();
    assert_eq!(kernels_in(&bytes).unwrap().len(), 5);
    assert_eq!(
        CodeObject::parse(&bytes).unwrap().kernels[2].required_block,
        None
    );
    assert_eq!(
        kernels_in(&build::CodeObject::new("gfx1100").build()),
        Ok(vec![])
    );
}

#[test]
fn a_descriptor_that_disagrees_with_the_metadata_is_kept_apart() {
    let kernel = simple()
        .kernarg_size(72)
        .descriptor_kernarg_size(64)
        .lds_size(1024)
        .descriptor_lds_size(0);
    let bytes = object_with(kernel.code(b"code")).build();
    let kernel = &CodeObject::parse(&bytes).unwrap().kernels[0];
    let descriptor = kernel.descriptor.unwrap();
    assert_eq!(
        (kernel.kernarg_size, descriptor.kernarg_size),
        (72, Some(64))
    );
    assert_eq!(
        (kernel.lds_size, descriptor.lds_size, kernel.code),
        (1024, 0, &b"code"[..])
    );
}

#[test]
#[ignore = "needs llvm-22"]
fn llvm_reads_the_objects_that_tests_build() {
    let path = format!("{}/built.hsaco", env!("CARGO_TARGET_TMPDIR"));
    let object = build::CodeObject::new("gfx90a:xnack-").kernel(simple().hidden_block());
    fs::write(&path, object.global("blocks", &[7, 0, 0, 0]).build()).unwrap();
    let output = test_support::run(Command::new("llvm-readobj-22").args(["-h", "-n", "-s", &path]));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let text = String::from_utf8_lossy(&output.stdout);
    for words in [
        "GFX90A",
        "XNACK_OFF",
        "SRAMECC_ANY",
        "segment_size: 272",
        "Name: k.kd",
        "Name: blocks",
    ] {
        assert!(text.contains(words), "{words} is not in {text}");
    }
    assert!(!text.contains("Invalid"), "{text}");
}

#[test]
fn the_variables_of_a_loaded_object_leave_out_what_only_relocations_write() {
    // llvm-readelf: of its two writable segments, the first is all RELRO, and the second has a byte.
    let path =
        test_support::repository().join("examples/saxpy/kernels/prebuilt/gfx1100/saxpy.hsaco");
    let bytes = std::fs::read(path).unwrap();
    let layout = CodeObject::parse(&bytes).unwrap().image_layout().unwrap();
    assert_eq!(layout.variables, layout.size - 1..layout.size);
}
