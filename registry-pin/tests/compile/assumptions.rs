//! An object is what its device libraries and its header's macros were chosen for.

use registry_formats::code_object::CodeObject;

use super::*;

/// The block size comes from another place in each code object version.
const BLOCK_SIZE: &str = "
declare i64 @__ockl_get_local_size(i32)
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %size = call i64 @__ockl_get_local_size(i32 0)
  store i64 %size, ptr addrspace(1) %out
  ret void
}";

/// The library counts the lanes of one or of both halves of a wave.
const LANE: &str = "
declare i32 @__ockl_lane_u32()
define amdgpu_kernel void @k(ptr addrspace(1) %out) ATTRIBUTES {
  %lane = call i32 @__ockl_lane_u32()
  store i32 %lane, ptr addrspace(1) %out
  ret void
}";

const EMPTY: &str = "\ndefine amdgpu_kernel void @empty() ATTRIBUTES { ret void }";
const WAVES_OF_64: &str = r#""target-features"="+wavefrontsize64""#;

/// The version, the wave size and the instructions of an object.
fn code_of(toolchain: &Toolchain, job: &Job) -> (u8, u32, Vec<u8>) {
    let compiled = compile(toolchain, job).remove(0);
    let object = CodeObject::parse(&compiled.stripped).unwrap();
    let text = object.section(".text").unwrap().to_vec();
    (object.version, object.kernels[0].wave_size, text)
}

fn job_with(package: &Package, source: &str, flags: &str) -> Job {
    Job {
        flags: flags.split_whitespace().map(String::from).collect(),
        ..package.job(&[source], &["gfx1100"])
    }
}

#[test]
#[ignore = "needs clang-19, clang-22 and the device libraries"]
fn the_libraries_follow_a_module_flag_s_version() {
    for name in CLANGS {
        for (in_module, asked) in [(4, None), (6, Some(4))] {
            let flagged = format!(
                "{BLOCK_SIZE}\n!llvm.module.flags = !{{!0}}\n\
                 !0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {in_module}00}}"
            );
            let package = Package::new(&[("flagged.ll", &flagged), ("plain.ll", BLOCK_SIZE)]);
            let job = |source, code_object_version| Job {
                code_object_version,
                ..job_with(&package, source, "")
            };
            let toolchain = with_device_libraries(name);
            assert_eq!(
                code_of(&toolchain, &job("flagged.ll", asked)),
                code_of(&toolchain, &job("plain.ll", Some(in_module)))
            );
        }
    }
}

#[test]
#[ignore = "needs clang-19, clang-22 and the device libraries"]
fn the_libraries_follow_a_function_s_wave_size() {
    let package = Package::new(&[
        ("wide.ll", &LANE.replace("ATTRIBUTES", WAVES_OF_64)),
        ("plain.ll", &LANE.replace("ATTRIBUTES", "")),
    ]);
    for name in CLANGS {
        let toolchain = with_device_libraries(name);
        assert_eq!(
            code_of(&toolchain, &job_with(&package, "wide.ll", "")),
            code_of(
                &toolchain,
                &job_with(&package, "plain.ll", "-mwavefrontsize64")
            )
        );
    }
}

#[test]
#[ignore = "needs clang-19"]
fn our_header_follows_the_wave_size_however_it_is_set() {
    let source = "#include <hip/hip_runtime.h>\n__global__ void k(int* out) { *out = warpSize; }";
    let package = Package::new(&[
        ("k.hip", source),
        ("32.hip", &source.replace("warpSize", "32")),
        ("64.hip", &source.replace("warpSize", "64")),
        ("wide.cfg", "-mwavefrontsize64"),
    ]);
    let toolchain = clang("clang-19");
    let narrow = code_of(&toolchain, &job_with(&package, "32.hip", ""));
    let wide = code_of(
        &toolchain,
        &job_with(&package, "64.hip", "-mwavefrontsize64"),
    );
    for (flags, expected) in [
        ("@wide.cfg", &wide),
        ("--config=./wide.cfg", &wide),
        ("-Xclang -target-feature -Xclang +wavefrontsize64", &wide),
        ("@wide.cfg -mno-wavefrontsize64", &narrow),
        ("-Xarch_gfx1030 -mwavefrontsize64", &narrow),
    ] {
        let found = code_of(&toolchain, &job_with(&package, "k.hip", flags));
        assert_eq!(&found, expected, "{flags}");
    }
}

#[test]
#[ignore = "needs clang-19 and the device libraries"]
fn two_wave_sizes_are_refused_only_where_the_size_is_relied_on() {
    let wide = EMPTY.replace("ATTRIBUTES", WAVES_OF_64);
    let package = Package::new(&[
        ("lane.ll", &(LANE.replace("ATTRIBUTES", "") + &wide)),
        (
            "free.ll",
            &format!("define amdgpu_kernel void @k() {{ ret void }}{wide}"),
        ),
    ]);
    let toolchain = with_device_libraries("clang-19");
    compile(&toolchain, &job_with(&package, "free.ll", ""));
    let job = job_with(&package, "lane.ll", "");
    assert_says(
        &error_of(&toolchain, &job),
        &["waves of 32 and of 64", "one wave size"],
    );
    package.write(
        "lane.ll",
        &(LANE.replace("ATTRIBUTES", WAVES_OF_64) + &wide),
    );
    assert_eq!(code_of(&toolchain, &job).1, 64);
}

#[test]
#[ignore = "needs clang-19 and the device libraries"]
fn code_or_libraries_for_another_processor_are_refused() {
    let package = Package::new(&[]);
    let toolchain = with_device_libraries("clang-19");
    let job = job_with(&package, "k.ll", "");
    let write = |attributes| package.write("k.ll", &EMPTY.replace("ATTRIBUTES", attributes));

    write(r#""target-cpu"="gfx1030""#);
    assert_says(
        &error_of(&toolchain, &job),
        &["functions for gfx1030", "\"target-cpu\""],
    );
    compile(&toolchain, &package.job(&["k.ll"], &["gfx1030"]));
    // One generic target covers both, but only gfx1151 has scalar instructions for floats.
    write(r#""target-cpu"="gfx1151""#);
    assert_says(&error_of(&toolchain, &job), &["functions for gfx1151"]);
    write("");
    assert_eq!(compile(&toolchain, &job)[0].warnings, "");

    let job = job_with(&package, "k.ll", "-Xclang -target-cpu -Xclang gfx1030");
    assert_says(
        &error_of(&toolchain, &job),
        &["device libraries of gfx1100"],
    );
}
