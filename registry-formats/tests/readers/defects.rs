//! Kernels that contradict themselves or ask for too much, and real ones that do neither.

use std::path::Path;

use registry_formats::code_object::{CodeObject, Defect, DefectKind};
use registry_formats::container::for_each_object;
use test_builders::Kernel;
use test_support::corpus;

/// The defects of an object and all its kernels.
pub fn defects_of(bytes: &[u8]) -> Vec<Defect> {
    let object = CodeObject::parse(bytes).unwrap();
    object.defects(&Vec::from_iter(&object.kernels))
}

/// Asserts that the object has one defect.
#[track_caller]
pub fn assert_defect(bytes: &[u8], code: &str, words: &str) {
    let defects = defects_of(bytes);
    let [defect] = &defects[..] else {
        panic!("{defects:#?} are not one defect with {words:?}");
    };
    assert_eq!(defect.kind.code().as_str(), code);
    assert!(
        defect.to_string().contains(words),
        "{defect} lacks {words:?}"
    );
}

fn object(target: &str, kernel: Kernel) -> Vec<u8> {
    test_builders::CodeObject::new(target)
        .kernel(kernel)
        .build()
}

fn kernel() -> Kernel {
    Kernel::new("k").pointer()
}

#[test]
fn the_descriptor_and_the_metadata_must_agree() {
    for (kernel, words) in [
        (
            kernel().descriptor_lds_size(4096),
            "0 bytes of LDS, as its metadata says; found 4096",
        ),
        (
            kernel().lds_size(1024).descriptor_lds_size(0),
            "1024 bytes of LDS",
        ),
        (
            kernel().descriptor_private_size(16),
            "0 bytes of private memory",
        ),
        (
            kernel().descriptor_wave_size(64),
            "waves of 32, as its metadata says; found 64",
        ),
        (
            kernel().key(".vgpr_count", 9),
            "9 vector registers, as its metadata says; found 8",
        ),
        (kernel().max_block_size(2048), "a larger block than any GPU"),
    ] {
        assert_defect(&object("gfx1100", kernel), "descriptor", words);
    }
}

#[test]
fn a_kernel_may_ask_only_for_what_its_processor_has() {
    for (target, kernel, words) in [
        (
            "gfx90a",
            kernel().wave_size(32),
            "a wave size that gfx90a has",
        ),
        (
            "gfx1250",
            kernel().wave_size(64),
            "a wave size that gfx1250 has",
        ),
        ("gfx1100", kernel().max_block_size(0), "a limit of 0"),
        ("gfx1100", kernel().required_block([64, 32, 1]), "64x32x1"),
        (
            "gfx1100",
            kernel().max_block_size(64).required_block([128, 1, 1]),
            "at most 64",
        ),
    ] {
        assert_defect(&object(target, kernel), "invalid-binary", words);
    }
    assert_eq!(defects_of(&object("gfx1100", kernel().wave_size(64))), []);
}

#[test]
fn metadata_must_list_the_arguments_that_it_has_room_for() {
    let unlisted = object("gfx803", Kernel::new("k").kernarg_size(16));
    assert_defect(&unlisted, "field-layout", "its 16 bytes of arguments");
    let padded = Kernel::new("k").pointer().kernarg_size(32);
    for kernel in [Kernel::new("k"), Kernel::new("k").hidden_block(), padded] {
        assert_eq!(defects_of(&object("gfx803", kernel)), []);
    }
}

/// `llc` refuses a kernel that has more than these.
#[test]
fn each_processor_has_its_own_limit_of_lds() {
    for (target, limit) in [
        ("gfx906", 65_536),
        ("gfx942", 65_536),
        ("gfx950", 163_840),
        ("gfx1201", 65_536),
        ("gfx11-generic", 65_536),
        ("gfx1250", 327_680),
    ] {
        assert_eq!(defects_of(&object(target, kernel().lds_size(limit))), []);
        let too_much = object(target, kernel().lds_size(limit + 1));
        assert_defect(
            &too_much,
            "invalid-binary",
            &format!("{limit} bytes of LDS"),
        );
    }
}

#[test]
fn no_kernel_takes_more_than_the_pool_of_arguments_holds() {
    let taking = |bytes| object("gfx1100", Kernel::new("k").value(bytes));
    assert_eq!(defects_of(&taking(262_144)), []);
    assert_defect(&taking(262_148), "unsupported-arg", "at most 262144 bytes");
}

const STUBS_AND_OTHERS: &str = r#"
#define KERNEL extern "C" __attribute__((global)) void
[[noreturn]] __attribute__((device, noinline)) void fail(int* line) { *line = 1; __builtin_trap(); }
__attribute__((device, noinline)) void work(int* x) { *x += 1; }
KERNEL stub_empty(int* x) {}
KERNEL stub_traps(int* x) { __builtin_trap(); }
KERNEL stub_calls(int* x) { fail(x); }
KERNEL idles() {}
KERNEL asserts(int* x) { if (x[__builtin_amdgcn_workitem_id_x()]) __builtin_trap(); }
KERNEL may_fail(int* x) { if (*x) fail(x); }
KERNEL calls(int* x) { work(x); }
KERNEL stops_in_a_debugger(int* x) { __builtin_debugtrap(); *x = 1; }
KERNEL serves_for_ever(volatile int* x) { while (true) { if (*x < 0) __builtin_trap(); x[1] = *x; } }
"#;

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn a_kernel_with_no_body_is_a_stub_on_each_generation() {
    let preloading = ["-mllvm", "-amdgpu-kernarg-preload-count=2"];
    for (clang, processor, flags) in [
        ("clang-19", "gfx803", &[][..]),
        ("clang-19", "gfx942", &[]),
        ("clang-22", "gfx942", &preloading),
        ("clang-22", "gfx1030", &[]),
        ("clang-19", "gfx1100", &[]),
        ("clang-22", "gfx11-generic", &[]),
        ("clang-22", "gfx1201", &[]),
        ("clang-22", "gfx1250", &[]),
    ] {
        let bytes = test_support::compile(clang, processor, flags, STUBS_AND_OTHERS);
        let mut stubs = Vec::new();
        for defect in defects_of(&bytes) {
            assert_eq!(defect.kind.code().as_str(), "empty-kernel");
            stubs.extend(defect.symbol);
        }
        let expected = ["stub_empty", "stub_traps", "stub_calls"];
        assert_eq!(stubs, expected, "{clang}, {processor}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn a_kernel_that_is_unreachable_is_a_stub_whatever_follows_it() {
    let stub = "__attribute__((global)) void stub(int* x) { __builtin_unreachable(); }";
    let other = "__attribute__((global)) void other(int* x) { *x = 1; }";
    for source in [format!("{stub} {other}"), format!("{other} {stub}")] {
        for processor in ["gfx942", "gfx1100"] {
            let bytes = test_support::compile("clang-22", processor, &[], &source);
            assert_defect(&bytes, "empty-kernel", "no instruction at all");
        }
    }
}

/// Asserts that no object at or below `path` has a defect, and returns how many kernels they have.
fn sound_kernels(path: &Path) -> usize {
    let mut kernels = 0;
    if path.is_dir() {
        for entry in std::fs::read_dir(path).unwrap() {
            kernels += sound_kernels(&entry.unwrap().path());
        }
        return kernels;
    }
    for_each_object(&std::fs::read(path).unwrap(), |bytes| {
        assert_eq!(defects_of(bytes), [], "{}", path.display());
        kernels += CodeObject::parse(bytes)?.kernels.len();
        Ok(())
    })
    .unwrap();
    kernels
}

#[test]
#[ignore = "needs the corpus"]
fn real_libraries_have_no_defect() {
    let ids = ["A1", "A2", "A3", "A4", "A5", "A6", "A7", "A8"];
    let kernels = ids.map(|id| sound_kernels(&corpus(id)));
    assert_eq!(kernels, [560, 33, 15, 351, 25, 380, 0, 2501]);
}

#[test]
#[ignore = "needs the large corpus"]
fn large_libraries_have_no_defect() {
    let kernels = ["G2", "G3"].map(|id| sound_kernels(&corpus(id)));
    assert_eq!(kernels, [4910, 2625]);
}

/// ggml compiles each kernel for every GPU, and for the wrong ones only calls `no_device_code`.
#[test]
#[ignore = "needs the large corpus"]
fn large_ggml_has_no_defect_but_its_stubs() {
    let mut stubs = 0;
    for_each_object(&std::fs::read(corpus("G1")).unwrap(), |bytes| {
        for defect in defects_of(bytes) {
            assert_eq!(defect.kind, DefectKind::Stub);
            stubs += 1;
        }
        Ok(())
    })
    .unwrap();
    // So many of its 21,552 kernels have no `s_endpgm`, by `llvm-objdump`.
    assert_eq!(stubs, 6426);
}
