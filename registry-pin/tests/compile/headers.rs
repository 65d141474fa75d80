//! What the choice of headers means, and the way round what ours leave out.

use registry_model::source::Headers;
use test_support::installed;

use super::*;

fn job_of(package: &Package, file: &str, headers: Option<Headers>) -> Job {
    Job {
        headers,
        ..package.job(&[file], &["gfx90a"])
    }
}

fn with_rocm(name: &str) -> Toolchain {
    with_device_libraries(name).with_rocm(&installed("hip-7/usr"))
}

/// The macros are tested before anything is included.
const FOR_WAVES_OF_64: &str = "#if __AMDGCN_WAVEFRONT_SIZE != 64 || !defined(__HIP_PLATFORM_AMD__)
#error the other branch
#endif
#include <hip/hip_runtime.h>
__global__ void k(int* x) { x[threadIdx.x] = __float2int_rn(*x * 0.3f); }
";

#[test]
#[ignore = "needs clang-19, clang-22, the device libraries and HIP 7's headers"]
fn hip_7_being_installed_changes_nothing_for_a_source_that_does_not_ask_for_it() {
    let package = Package::new(&[("k.hip", FOR_WAVES_OF_64)]);
    let bundled = job_of(&package, "k.hip", None);
    for name in CLANGS {
        let without = compile(&with_device_libraries(name), &bundled);
        let with = compile(&with_rocm(name), &bundled);
        assert!(with[0].stripped == without[0].stripped);
        assert_eq!(with[0].warnings, "");
    }
    let rocm = job_of(&package, "k.hip", Some(Headers::Rocm));
    compile(&with_rocm("clang-22"), &rocm);
}

#[test]
#[ignore = "needs clang-22"]
fn asking_for_rocms_headers_is_an_error_where_there_are_none() {
    let package = Package::new(&[("k.hip", FOR_WAVES_OF_64)]);
    let toolchain = clang("clang-22");
    let error = error_of(&toolchain, &job_of(&package, "k.hip", Some(Headers::Rocm)));
    assert_says(&error, &["k.hip", "found no ROCm", "remove `headers`"]);
    let bundled = job_of(&package, "k.hip", Some(Headers::Bundled));
    compile(&toolchain, &bundled);
}

#[test]
#[ignore = "needs clang-22"]
fn a_hip_file_finds_none_of_cudas_headers() {
    let source = "#if __has_include(<cuda_fp16.h>) || !__has_include(<hip/hip_bf16.h>)
#error the other branch
#endif
__global__ void k() {}
";
    let package = Package::new(&[("k.hip", source)]);
    compile(&clang("clang-22"), &job_of(&package, "k.hip", None));
}

#[test]
#[ignore = "needs clang-22"]
fn a_machine_without_the_cpp_library_is_told_to_install_it() {
    let package = Package::new(&[("k.hip", "")]);
    let mut job = job_of(&package, "k.hip", None);
    job.flags.push("-nostdinc++".to_owned());
    let error = error_of(&clang("clang-22"), &job);
    assert_says(&error, &["install the C++ standard library's headers"]);
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn host_code_is_named_with_the_way_round_it() {
    const KERNEL: &str = "__global__ void k(int* x) {}\n";
    for name in CLANGS {
        for (host_code, named) in [
            ("void go() { k<<<1, 1>>>(0); }", "`<<<…>>>` is host code"),
            (
                "void go(void** x) { cudaMalloc(x, 4); }",
                "`cudaMalloc` is host code",
            ),
            ("void go(cudaStream_t) {}", "`cudaStream_t` is host code"),
        ] {
            let bare = format!("{KERNEL}{host_code}\n");
            let guarded = format!("{KERNEL}#ifdef __NVCC__\n{host_code}\n#endif\n");
            let package = Package::new(&[("bare.cu", &bare), ("guarded.cu", &guarded)]);
            let error = error_of(&clang(name), &job_of(&package, "bare.cu", None));
            assert_says(&error, &[named, "`#ifdef __NVCC__`"]);
            compile(&clang(name), &job_of(&package, "guarded.cu", None));
        }

        let source = format!("{KERNEL}#ifndef KERNELS_ONLY\nvoid go(hipStream_t) {{}}\n#endif\n");
        let package = Package::new(&[("k.hip", &source)]);
        let mut job = job_of(&package, "k.hip", None);
        let error = error_of(&clang(name), &job);
        assert_says(&error, &["`#ifndef KERNELS_ONLY`", "`-DKERNELS_ONLY`"]);
        job.flags.push("-DKERNELS_ONLY".to_owned());
        compile(&clang(name), &job);
    }
}

#[test]
#[ignore = "needs clang-22"]
fn what_only_nvidia_has_is_named_with_the_way_round_it() {
    let toolchain = clang("clang-22");
    for (code, named) in [
        (
            r#"asm("mov.u32 %0, %%laneid;" : "=r"(*x));"#,
            "PTX assembly",
        ),
        (
            r#"asm("ex2.approx.f32 %0, %0;" : "+f"(*(float*)x));"#,
            "PTX assembly",
        ),
        (r#"printf("%d", *x);"#, "`printf` is part of CUDA"),
        ("#include <mma.h>", "`mma.h` is part of CUDA"),
        (
            "*x = __vimax3_s32(1, 2, 3);",
            "`__vimax3_s32` is part of CUDA",
        ),
        (
            "cudaTextureObject_t texture;",
            "`cudaTextureObject_t` is part of CUDA",
        ),
    ] {
        let kernel = |body: &str| format!("__global__ void k(int* x) {{\n{body}\n}}\n");
        let package = Package::new(&[("k.cu", &kernel(code))]);
        let job = job_of(&package, "k.cu", None);
        assert_says(&error_of(&toolchain, &job), &[named, "`#ifdef __NVCC__`"]);
        package.write(
            "k.cu",
            &kernel(&format!("#ifdef __NVCC__\n{code}\n#else\n*x = 1;\n#endif")),
        );
        compile(&toolchain, &job);
    }
}

#[test]
#[ignore = "needs clang-22, the device libraries and HIP 7's headers"]
fn hip_7_has_what_the_bundled_headers_name_as_left_out() {
    let source = "#include <hip/hip_runtime.h>\n#include <hip/hip_complex.h>\n__global__ void k(hipComplex*) {}\n";
    let package = Package::new(&[("k.hip", source)]);
    let toolchain = with_rocm("clang-22");
    let error = error_of(&toolchain, &job_of(&package, "k.hip", None));
    assert_says(
        &error,
        &["`hip/hip_complex.h` is part of HIP", "`headers = \"rocm\"`"],
    );
    compile(&toolchain, &job_of(&package, "k.hip", Some(Headers::Rocm)));
}

#[test]
#[ignore = "needs clang-19"]
fn an_assertion_is_a_trap_on_a_gpu_unless_ndebug_is_defined() {
    let source = "#include <cassert>\n__global__ void k(int* x) { assert(*x > 0); }\n";
    let package = Package::new(&[("k.cu", source)]);
    for (flag, traps) in [("-UNDEBUG", true), ("-DNDEBUG", false)] {
        let job = Job {
            flags: vec![flag.to_owned()],
            keep_intermediates: true,
            ..job_of(&package, "k.cu", None)
        };
        let compiled = compile(&clang("clang-19"), &job);
        let assembly = fs::read_to_string(&compiled[0].intermediates[0]).unwrap();
        assert_eq!(assembly.contains("s_trap"), traps);
    }
}
