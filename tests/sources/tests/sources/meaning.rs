//! The CPU device gives a GPU's numbers, or the build says that it cannot.

use test_support::{ScratchCrate, run};

/// Prints what `k` writes when two threads run it on the numbers 1 to 8.
const MAIN: &str = r#"
use registry_runtime::{Device, Launch, Result};

registry_runtime::kernel_registry!();

fn main() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let input = stream.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])?;
    let mut output = stream.zeroed::<f32>(8)?;
    // SAFETY: no kernel of these tests goes past eight elements.
    unsafe { k(&stream, Launch::new([1], [2]), &input, &mut output)? };
    println!("{:?}", stream.download(&output)?);
    Ok(())
}
"#;

const VECTOR: &str = "typedef float f4 __attribute__((ext_vector_type(4)));";

fn scratch(name: &str, target: &str, flags: &[&str]) -> ScratchCrate {
    let manifest = format!(
        "[package.metadata.kernel-registry]
targets = ['{target}']
lock = false
sources.all = {{ files = ['k.hip'], flags = {flags:?}, cpu = true }}
kernels.k = {{ args = ['input: *const f32', 'output: *mut f32'] }}"
    );
    let scratch = ScratchCrate::new(name, &manifest);
    scratch.write("src/main.rs", MAIN);
    scratch
}

/// Builds and runs a kernel. `declarations` start on line 2. Returns all that was printed.
fn outcome(scratch: &ScratchCrate, cxx: &str, declarations: &str, body: &str) -> String {
    let source = format!(
        "#include <hip/hip_runtime.h>\n{declarations}\n\
         extern \"C\" __global__ void k(const float* in, float* out) {{\n\
         const int t = threadIdx.x;\n{body}\n}}\n"
    );
    scratch.write("k.hip", source);
    let mut cargo = scratch.cargo("run");
    let output = run(cargo.env("CXX", cxx).env("CXXFLAGS", "-ffast-math"));
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

#[test]
#[ignore = "needs clang-19"]
fn an_attribute_that_the_hosts_compiler_ignores_fails_the_build() {
    let scratch = scratch("cpu-attributes", "gfx1100", &[]);
    let doubled = "[2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0]";
    let by_vector = "((f4*)out)[t] = ((const f4*)in)[t] * 2.0f;";
    assert_says(
        &outcome(&scratch, "g++", VECTOR, by_vector),
        &[
            "k.hip:2: the host's compiler ignores the attribute `ext_vector_type`",
            "set CXX to a clang++",
            "`#ifdef __HIP_DEVICE_COMPILE__`",
        ],
    );

    // Both ways round it work.
    assert_says(
        &outcome(&scratch, "clang++-19", VECTOR, by_vector),
        &[doubled],
    );
    let guarded = format!(
        "#ifdef __HIP_DEVICE_COMPILE__\n{by_vector}\n#else\n\
         for (int i = 4 * t; i < 4 * t + 4; i++) out[i] = in[i] * 2;\n#endif"
    );
    assert_says(&outcome(&scratch, "g++", VECTOR, &guarded), &[doubled]);

    let shared = "__attribute__((shared)) float s[2]; s[t] = in[t]; __syncthreads(); *out = s[0];";
    assert_says(
        &outcome(&scratch, "clang++-19", "", shared),
        &["k.hip:5: ", "the attribute `shared`", "write `__shared__`"],
    );
}

#[test]
#[ignore = "needs clang-19"]
fn flags_that_change_what_a_source_says_reach_the_host() {
    let flags = [
        "-funsigned-char",
        "-fshort-enums",
        "-fpack-struct",
        "-cl-single-precision-constant",
        "-Wp,-DWRAPPED=5",
        "@more-flags",
    ];
    let scratch = scratch("cpu-flags", "gfx1100", &flags);
    scratch.write("more-flags", "-DIN_A_FILE=6");
    // The assertions hold the GPU's build to the same numbers.
    let declarations = "enum Small { one }; struct Packed { char c; int i; };
        constexpr int facts[] = {(char)200, sizeof(Small), sizeof(Packed), sizeof(1.0), WRAPPED, IN_A_FILE};
        static_assert(facts[0] == 200 && facts[1] == 1 && facts[2] == 5 && facts[3] == 4);";
    let body = "for (int i = 0; i < 6; i++) out[i] = facts[i];
        __syncthreads();
        const _Float16 small = in[0], large = in[7] * 512;
        out[6] = small + large - large;
        out[7] = isnan((in[0] - 1) / (in[1] - 2));";
    for cxx in ["g++", "clang++-19"] {
        assert_says(
            &outcome(&scratch, cxx, declarations, body),
            &["[200.0, 1.0, 5.0, 4.0, 5.0, 6.0, 0.0, 1.0]"],
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn what_the_cpu_device_may_not_follow_is_warned_of() {
    let scratch = scratch("cpu-warnings", "gfx90a", &["-fgpu-flush-denormals-to-zero"]);
    assert_says(
        &outcome(
            &scratch,
            "g++",
            "#ifdef __GFX9__\n#endif",
            "out[t] = warpSize;",
        ),
        &[
            "k.hip: the CPU device keeps subnormal numbers in spite of",
            "`-fgpu-flush-denormals-to-zero`; compare with a tolerance",
            "k.hip:2: `__GFX9__` is not defined on the CPU device, whose waves here have 64",
            "[64.0, 64.0, 0.0, ",
        ],
    );
}
