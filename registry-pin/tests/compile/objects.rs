//! What comes out.

use std::path::PathBuf;
use std::process::Command;

use registry_formats::code_object::CodeObject;
use test_support::{repository, stdout_of};

use super::*;

const CALLER: &str = "
declare float @helper(float)
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %y = call float @helper(float %x)
  store float %y, ptr addrspace(1) %out
  ret void
}";

const HELPER: &str = "
define float @helper(float %x) {
  %y = fmul float %x, 42.0
  ret float %y
}";

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn the_shipped_object_is_the_audited_code_without_its_debug_sections() {
    let package = Package::new(&[("k.hip", BARE_HIP)]);
    for name in CLANGS {
        let compiled = compile(&clang(name), &package.job(&["k.hip"], &["gfx90a"])).remove(0);
        let debug = CodeObject::parse(&compiled.debug).unwrap();
        let stripped = CodeObject::parse(&compiled.stripped).unwrap();
        assert!(debug.section(".debug_info").is_some());
        assert!(
            !compiled
                .stripped
                .windows(7)
                .any(|bytes| bytes == b".debug_")
        );
        for section in [".text", ".rodata", ".note"] {
            assert_eq!(
                debug.section(section).unwrap(),
                stripped.section(section).unwrap()
            );
        }
        assert_eq!(stripped.defects(&Vec::from_iter(&stripped.kernels)), []);
        assert_eq!(compiled.warnings, "");
    }
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn output_is_the_same_from_any_folder() {
    let files = [
        (
            "src/k.hip",
            "#include <hip/hip_runtime.h>\n__global__ void k(float4* x) { x[threadIdx.x] *= 2; }",
        ),
        ("src/k.cl", "kernel void k(global float* x) { *x = VALUE; }"),
        ("src/k.ll", HELPER),
    ];
    for name in CLANGS {
        let [first, second] = [(); 2].map(|()| {
            let package = Package::new(&files);
            let objects = compile(
                &clang(name),
                &package.job(&files.map(|file| file.0), &["gfx942"]),
            );
            objects
                .into_iter()
                .map(|object| (object.debug, object.stripped))
                .collect::<Vec<_>>()
        });
        assert!(first == second, "{name}");
    }
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn the_version_is_five_unless_asked_and_six_for_generic_targets() {
    let package = Package::new(&[("k.hip", BARE_HIP)]);
    let targets = ["gfx90a:xnack+", "gfx11-generic"];
    for name in CLANGS {
        for (asked, expected) in [(None, 5), (Some(4), 4)] {
            let job = Job {
                code_object_version: asked,
                ..package.job(&["k.hip"], &targets)
            };
            let found = compile(&clang(name), &job).into_iter().map(|compiled| {
                let object = CodeObject::parse(&compiled.stripped).unwrap();
                format!("{} v{}", object.target, object.version)
            });
            let expected = [
                format!("gfx90a:xnack+ v{expected}"),
                "gfx11-generic v6".to_owned(),
            ];
            assert_eq!(found.collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn ir_files_link_into_one_object_whose_intermediates_can_be_kept() {
    let package = Package::new(&[("caller.ll", CALLER), ("helper.ll", HELPER)]);
    for name in CLANGS {
        let job = package.job(&["caller.ll", "helper.ll"], &["gfx1100"]);
        assert_says(
            &error_of(&clang(name), &job),
            &["symbol: helper", "`link = true`"],
        );

        let objects = compile(
            &clang(name),
            &Job {
                link: true,
                keep_intermediates: true,
                ..job
            },
        );
        let [object] = &objects[..] else {
            panic!("{} objects", objects.len())
        };
        assert_eq!(
            Vec::from_iter(object.inputs.read.clone()),
            ["caller.ll", "helper.ll"].map(PathBuf::from)
        );
        let [assembly, ir] =
            [0, 1].map(|index| fs::read_to_string(&object.intermediates[index]).unwrap());
        assert_says(&assembly, &[".amdhsa_kernel k", "v_mul_f32"]);
        assert!(
            ir.contains("fmul float") && !ir.contains("call float"),
            "not inlined:\n{ir}"
        );
    }
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn everyday_math_needs_no_device_libraries() {
    let source = "#include <hip/hip_runtime.h>
        template <class Real> __noinline__ __device__ Real either(Real x, Real y) {
            return sqrt(x) + rsqrt(x) + fabs(x) + fma(x, y, x) + fmin(x, y) + fmax(x, y) + min(x, y)
                + floor(x) + ceil(x) + trunc(x) + rint(x) + round(x) + copysign(x, y) + ldexp(x, 3);
        }
        __global__ void __launch_bounds__(64, 2) k(float x, double y, double* out) {
            *out = either(x, -x) + either(y, -y) + exp(x) + exp2(x) + exp10f(x) + log(x) + log2(x)
                + log10(x) + __expf(x) + __logf(x) + __sinf(x) + __cosf(x);
        }";
    let package = Package::new(&[("k.hip", source)]);
    for name in CLANGS {
        let object = compile(&clang(name), &package.job(&["k.hip"], &["gfx1100"])).remove(0);
        assert_eq!(
            CodeObject::parse(&object.stripped).unwrap().kernels[0].max_block_size,
            64
        );
    }
}

#[test]
#[ignore = "needs clang-19, clang-22 and the device libraries"]
fn math_that_clang_cannot_lower_comes_from_the_device_libraries() {
    let package = Package::new(&[
        (
            "k.hip",
            "#include <hip/hip_runtime.h>\n__global__ void k(float* x) { *x = erff(sinf(rsqrtf(*x))); }",
        ),
        (
            "k.cl",
            "kernel void k(global float* x) { x[get_global_id(0)] = sin(*x); }",
        ),
    ]);
    for name in CLANGS {
        for (file, symbol) in [("k.hip", "__ocml_sin_f32"), ("k.cl", "get_global_id")] {
            let job = package.job(&[file], &["gfx1201"]);
            assert_says(
                &error_of(&clang(name), &job),
                &[symbol, "HIP_DEVICE_LIB_PATH"],
            );
            let object = compile(&with_device_libraries(name), &job).remove(0);
            assert_eq!(
                CodeObject::parse(&object.stripped).unwrap().kernels.len(),
                1
            );
        }
    }
}

#[test]
#[ignore = "needs clang-19, clang-22 and llvm-22"]
fn our_header_compiles_to_the_hardware_s_own_instructions() {
    let package = Package::new(&[]);
    let job = Job {
        root: repository().join("tests/sources"),
        // One-letter macros are common, and must not break the header.
        flags: ["-Wall", "-Wextra", "-DN=1"].map(String::from).into(),
        ..package.job(&["kernels/language.hip", "kernels/waves.hip"], &["gfx90a"])
    };
    for name in CLANGS {
        let mut code = String::new();
        for object in compile(&clang(name), &job) {
            assert_eq!(object.warnings, "");
            let path = package.root().join("object");
            fs::write(&path, object.stripped).unwrap();
            code += &stdout_of(Command::new("llvm-objdump-22").arg("-d").arg(path));
        }
        assert_says(
            &code,
            &[
                "s_barrier",
                "ds_bpermute_b32",
                "global_atomic_smin",
                "_f16",
                "v_sin_f32",
            ],
        );
        assert!(!code.contains("s_swappc"), "something was not inlined");
    }
}

#[test]
#[ignore = "needs clang-19, clang-22, the device libraries and ROCm's headers"]
fn rocm_s_headers_give_the_same_symbols_and_arguments_as_ours() {
    let source = "#include <hip/hip_runtime.h>
        __global__ void k(char, float3, char, float4 v, char, short2, uchar4* out) {
            out[threadIdx.x].x = __shfl_down(v.x, warpSize / 2);
        }";
    let package = Package::new(&[("k.hip", source)]);
    let job = package.job(&["k.hip"], &["gfx90a"]);
    let rocm = test_support::installed("hip-headers").join("usr");
    let signature = |compiled: &Compiled| {
        let kernel = CodeObject::parse(&compiled.stripped)
            .unwrap()
            .kernels
            .remove(0);
        let args = kernel.explicit_args().map(|arg| (arg.offset, arg.size));
        (kernel.name.to_owned(), args.collect::<Vec<_>>())
    };
    let uses_rocm = |compiled: &Compiled| {
        compiled
            .inputs
            .read
            .iter()
            .any(|path| path.starts_with(&rocm))
    };

    let toolchain = clang("clang-19").with_rocm(&rocm);
    let ours = compile(&toolchain, &job).remove(0);
    assert!(!uses_rocm(&ours));
    let job = Job {
        headers: Some(registry_model::source::Headers::Rocm),
        ..job
    };
    assert_says(&error_of(&toolchain, &job), &["found no device libraries"]);
    for name in CLANGS {
        let theirs = compile(&with_device_libraries(name).with_rocm(&rocm), &job).remove(0);
        assert!(uses_rocm(&theirs));
        assert_eq!(
            (signature(&theirs), &*theirs.warnings),
            (signature(&ours), "")
        );
    }
}
