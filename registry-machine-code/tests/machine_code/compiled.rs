//! Stripped kernels from clang, whose source says what the claims must be.

use registry_machine_code::Kind::{F16, F32, F64, Integer};
use registry_machine_code::Uses;
use test_support::compile;

use crate::objects::{BareClaim, READ, WRITTEN, claims, kernels};

const PROCESSORS: [&str; 5] = ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

const SOURCE: &str = r#"
#define KERNEL extern "C" __attribute__((global)) void
#define INDEX (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() \
    + __builtin_amdgcn_workitem_id_x())

KERNEL saxpy(unsigned count, float a, const float* x, float* y) {
    unsigned i = INDEX;
    if (i < count) y[i] = a * x[i] + y[i];
}
KERNEL signed_saxpy(int count, float a, const float* x, float* y) {
    int i = INDEX;
    if (i < count) y[i] = a * x[i] + y[i];
}
KERNEL daxpy(unsigned long count, double a, const double* x, double* y) {
    unsigned long i = INDEX;
    if (i < count) y[i] = a * x[i] + y[i];
}
KERNEL halves(_Float16 a, _Float16 b, _Float16* y) { y[INDEX] = a * y[INDEX] + b; }

struct View { int count; float scale; const float* in; int stride; float* out; };
KERNEL view(View v) {
    int i = INDEX;
    if (i < v.count) v.out[i * v.stride] = v.in[i] * v.scale;
}
KERNEL fill(float value, const int* unused, float* y) { y[INDEX] = value; }
"#;

const EXPECTED: [(&str, &[BareClaim]); 6] = [
    (
        "saxpy",
        &[(0, 4, Integer), (4, 4, F32), (8, 8, READ), (16, 8, WRITTEN)],
    ),
    (
        "signed_saxpy",
        &[(0, 4, Integer), (4, 4, F32), (8, 8, READ), (16, 8, WRITTEN)],
    ),
    (
        "daxpy",
        &[
            (0, 8, Integer),
            (8, 8, F64),
            (16, 8, READ),
            (24, 8, WRITTEN),
        ],
    ),
    ("halves", &[(0, 2, F16), (2, 2, F16), (8, 8, WRITTEN)]),
    (
        "view",
        &[
            (0, 4, Integer),
            (4, 4, F32),
            (8, 8, READ),
            (16, 4, Integer),
            (24, 8, WRITTEN),
        ],
    ),
    ("fill", &[(16, 8, WRITTEN)]),
];

fn uses_of(object: &[u8], name: &str) -> Uses {
    let kernels = kernels(object);
    let kernel = kernels.iter().find(|kernel| kernel.name == name).unwrap();
    kernel.uses().unwrap()
}

fn check(clang: &str, processor: &str, flags: &[&str]) {
    let object = compile(clang, processor, flags, SOURCE);
    for (name, expected) in EXPECTED {
        let uses = uses_of(&object, name);
        let context = format!("{name} from {clang} {flags:?} for {processor}");
        assert_eq!(claims(&uses), expected, "{context}");
        assert_eq!(uses.undeclared, [], "{context}");
    }
    let saxpy = uses_of(&object, "saxpy");
    assert!(saxpy.claims[1].proof.text.contains("_f32"));
    assert!(saxpy.claims[3].proof.text.starts_with("global_store_"));
    assert_eq!(uses_of(&object, "fill").used[..2], [0..4, 16..24]);
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn plain_kernels_show_their_types() {
    for processor in PROCESSORS {
        check("clang-19", processor, &[]);
        check("clang-22", processor, &[]);
    }
}

#[test]
#[ignore = "needs clang-22"]
fn waves_of_64_are_followed() {
    check("clang-22", "gfx1100", &["-mwavefrontsize64"]);
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn preloaded_arguments_are_followed() {
    for clang in ["clang-19", "clang-22"] {
        check(
            clang,
            "gfx942",
            &["-mllvm", "-amdgpu-kernarg-preload-count=3"],
        );
    }
}
