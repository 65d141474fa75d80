//! What the choice of headers means, and the way round what ours leave out.

use registry_formats::code_object::CodeObject;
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
fn a_launcher_gives_the_instances_that_it_names() {
    const SOURCE: &str = r#"
template <class Type> __global__ void halve(Type* y) { y[threadIdx.x] /= 2; }
struct Stream { Stream(const Stream&) = delete; operator cudaStream_t() const; };
int run(float* y, size_t n, const Stream& stream) {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    auto threads = min(n, size_t(device.maxThreadsPerBlock));
    static_assert(sizeof threads == sizeof n);
    halve<<<dim3(ceil(n / 2.0)), threads, 0, stream>>>(y);
    cudaFuncSetAttribute(halve<short>, cudaFuncAttributeMaxDynamicSharedMemorySize, 1);
    cudaLaunchKernel((void*)halve<int>, {1, 1}, {64, 1}, nullptr);
    cudaMemsetAsync(y, 0, n, stream);
    if (cudaError_t error = cudaGetLastError()) fprintf(stderr, "%s", cudaGetErrorString(error));
    exit(EXIT_FAILURE);
}
"#;
    let hip = SOURCE
        .replace("cudaDeviceProp ", "hipDeviceProp_t ")
        .replace("cuda", "hip")
        + "void more() { hipLaunchKernelGGL(HIP_KERNEL_NAME(halve<int>), 1, 1, 0, 0, nullptr); }";
    let cuda = format!("#include <cuda.h>\n#include <cublasLt.h>\n#include <omp.h>\n{SOURCE}")
        + "void more(cublasHandle_t blas) { cuInit(0); cublasSgemm(blas, CUBLAS_OP_T); }";
    let package = Package::new(&[("k.cu", &cuda), ("k.hip", &hip)]);
    for name in CLANGS {
        for object in compile(&clang(name), &package.job(&["k.cu", "k.hip"], &["gfx90a"])) {
            assert_eq!(object.warnings, "");
            assert_eq!(
                kernels_of(&object),
                ["f", "i", "s"].map(|ty| format!("_Z5halveI{ty}EvPT_"))
            );
        }
    }
}

pub fn kernels_of(compiled: &Compiled) -> Vec<String> {
    let object = CodeObject::parse(&compiled.stripped).unwrap();
    let mut names = Vec::from_iter(object.kernels.iter().map(|it| it.name.to_string()));
    names.sort();
    names
}

#[test]
#[ignore = "needs clang-22"]
fn a_kernel_cannot_call_the_runtime() {
    let source = "__global__ void k(void** x) { cudaMalloc(x, 4); }";
    let package = Package::new(&[("k.cu", source)]);
    let error = error_of(&clang("clang-22"), &job_of(&package, "k.cu", None));
    assert_says(&error, &["cudaMalloc", "__host__ function"]);
}

#[test]
#[ignore = "needs clang-22"]
fn what_only_nvidia_has_is_named_with_the_way_round_it() {
    let toolchain = clang("clang-22");
    for (code, named) in [
        ("#include <cudnn.h>", "`cudnn.h` is part of CUDA"),
        (
            "*x = __vimax3_s32(1, 2, 3);",
            "`__vimax3_s32` is part of CUDA",
        ),
        (
            "cudaGraphicsResource_t resource;",
            "`cudaGraphicsResource_t` is part of CUDA",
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

/// The link fails unless the optimiser finds each of `claims` true, and no code may be lost.
fn assert_holds_in_cuda(definitions: &str, claims: &[&str]) {
    let mut source = format!("{definitions}\n__device__ void is_false(int);\n");
    source += "__global__ void k(int* x) {\n";
    for claim in claims {
        source += &format!("if (!({claim})) is_false(__LINE__);\n");
    }
    let package = Package::new(&[("k.cu", &(source + "*x = 12345; }"))]);
    let mut job = job_of(&package, "k.cu", None);
    job.keep_intermediates = true;
    for name in CLANGS {
        let compiled = compile(&clang(name), &job);
        let ir = fs::read_to_string(&compiled[0].intermediates[1]).unwrap();
        assert_says(&ir, &["store i32 12345"]);
    }
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn in_cuda_a_float_out_of_an_integers_range_saturates() {
    assert_holds_in_cuda(
        "template <class Type> __device__ Type least() { Type it = -INFINITY; return it; }",
        &[
            "least<int>() == INT_MIN",
            "least<unsigned>() == 0",
            "(int)INFINITY == INT_MAX",
        ],
    );
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn a_cuda_files_own_templates_serve_the_types_that_cuda_does_not() {
    assert_holds_in_cuda(
        "template <class Type> __device__ Type max(Type, Type) { return 7; }
         template <class Type> __host__ __device__ Type min(Type, Type) { return 8; }
         template <class Type> __device__ Type __ldg(const Type*) { return Type{9}; }
         struct Own { int value; };
         enum { two = 2 };
         template <class Type> __device__ Type loaded(Type it) { return __ldg(&it); }",
        &[
            "max(short(1), short(2)) == 7 && min('a', 'b') == 8 && max<int>(1, 2) == 7",
            "max(1, 2) == 2 && max(1u, 2u) == 2 && min(1ll, 2ll) == 1 && min(1.f, 2.f) == 1",
            "min(3u, two) == 2 && max(1ul << 40, two) == 1ul << 40 && min(two, 3u) == 2",
            "loaded(Own{1}).value == 9 && loaded(1) == 1 && loaded(int2{1, 2}).y == 2",
        ],
    );
}

#[test]
#[ignore = "needs clang-22"]
fn an_older_cpp_is_told_what_the_headers_need() {
    for file in ["k.cu", "k.hip"] {
        let package = Package::new(&[(file, "")]);
        let mut job = job_of(&package, file, None);
        job.flags.push("-std=c++14".to_owned());
        let error = error_of(&clang("clang-22"), &job);
        assert_says(&error, &["C++17 or later: remove `-std`"]);
    }
}
