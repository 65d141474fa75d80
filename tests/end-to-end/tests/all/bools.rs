//! No safe launch lets a `bool` hold a byte other than 0 or 1.

use test_builders::Kernel;
use test_operations::Operation;
use test_support::{run, stdout_of};

use crate::package::{OBJECTS, Package};

const SAFE: &str = "launch = { threads = [1], block = [1] }, unsafe-assume-safe = true";
const WAIVERS: &str = r#"allow = ["arg-kind", "arg-type", "pointee-type", "const-pointer"]"#;
const SOURCES: &str = r#"targets = ["gfx1100"]
sources.all = { files = ["k.hip"], cpu = true }"#;

/// A safe kernel of one argument, with every waiver that could matter.
fn entry(symbol: &str, arg: &str) -> String {
    format!("k = {{ symbol = '{symbol}', args = ['{arg}'], {WAIVERS}, {SAFE} }}")
}

/// The help of the one `safe-launch` finding that makes `accept` refuse.
#[track_caller]
fn help(package: &Package) -> String {
    let report = package.run(Operation::Accept { prune: false });
    let mut helps = Vec::new();
    for finding in report.findings() {
        if finding.code == "safe-launch" {
            helps.push(finding.fix.clone());
        }
    }
    assert!(!report.passed() && helps.len() == 1, "{report}");
    helps.remove(0)
}

#[test]
fn other_bytes_never_meet_a_bool_and_the_help_mends_it() {
    let package = Package::new(OBJECTS, "");
    let pointers = ["_Z1kPKb", "_Z1kPb", "_Z1kPh", "_Z1kPKh"].map(|it| Kernel::new(it).pointer());
    let by_value = Kernel::new("_Z1kb").value(1);
    package.object("gfx1100", pointers.into_iter().chain([by_value]));
    for (symbol, wrong, right) in [
        ("_Z1kPKb", "x: &[u8; 1]", "x: &[bool; 1]"),
        ("_Z1kPKb", "x: &[i8; 1]", "x: &[bool; 1]"),
        ("_Z1kPKb", "x: &[[u8; 4]; 2]", "x: &[bool; 2 * 4]"),
        ("_Z1kPKb", "x: &[u32; 2]", "x: &[bool; 2 * 4]"),
        ("_Z1kPKb", "x: &[Mine; 1]", "x: &[bool; 1]"),
        ("_Z1kPb", "x: &mut [u8; 1]", "x: &mut [bool; 1]"),
        ("_Z1kb", "x: u8", "x: bool"),
        ("_Z1kb", "x: [u8; 1]", "x: bool"),
        ("_Z1kb", "x: Mine", "x: bool"),
        ("_Z1kPh", "x: &mut [bool; 1]", "x: &mut [u8; 1]"),
        ("_Z1kPh", "x: &[bool; 1]", "x: &[u8; 1]"),
        ("_Z1kPKh", "x: &mut [bool; 1]", "x: &mut [u8; 1]"),
    ] {
        package.declare(OBJECTS, &entry(symbol, wrong));
        assert_eq!(help(&package), format!("write `{right}`"), "{wrong}");
        package.declare(OBJECTS, &entry(symbol, right));
        package.accept();
    }

    // A kernel that only reads bytes cannot spoil a `bool`.
    package.declare(OBJECTS, &entry("_Z1kPKh", "x: &[bool; 1]"));
    package.accept();

    package.declare(OBJECTS, &entry("_Z1kPKb", "x: &[[bool; 4]; 2]"));
    assert!(package.refusal().contains("as in `&[bool; n * 4]`"));
    package.declare(OBJECTS, &entry("_Z1kPKb", "x: &[bool; 2 * 4]"));
    package.accept();
}

#[test]
fn builds_refuse_a_slice_that_could_spoil_a_bool() {
    let package = Package::new(OBJECTS, "");
    package.object(
        "gfx1100",
        ["_Z1kPKb", "_Z1kPh"].map(|it| Kernel::new(it).pointer()),
    );
    for (symbol, right, wrong) in [
        ("_Z1kPKb", "x: &[bool; 1]", "x: &[u8; 1]"),
        ("_Z1kPh", "x: &mut [u8; 1]", "x: &mut [bool; 1]"),
    ] {
        package.declare(OBJECTS, &entry(symbol, right));
        package.accept();
        package.declare(OBJECTS, &entry(symbol, wrong));
        let last = |operation| package.codes(operation).pop().unwrap();
        assert_eq!(last(Operation::Build), "error[safe-launch]");
        assert_eq!(last(Operation::Audit), "error[safe-launch]");
    }
}

#[test]
fn a_name_for_bool_does_not_get_its_buffer_past_the_audit() {
    let package = Package::new(OBJECTS, &entry("_Z1kPh", "x: &mut [Flag; 1]"));
    package.object("gfx1100", [Kernel::new("_Z1kPh").pointer()]);
    package.accept();
    let program = "type Flag = bool;
        registry_runtime::kernel_registry!();
        fn main() {
            let stream = registry_runtime::Device::dry_run(\"gfx1100\").unwrap().stream().unwrap();
            let mut _flags = stream.zeroed::<Flag>(1).unwrap();
            // CALL
        }";
    package.write("src/main.rs", program);
    package.build();

    let calling = program.replace("// CALL", "k(&stream, &mut _flags).unwrap();");
    package.write("src/main.rs", &calling);
    let stderr = String::from_utf8(run(&mut package.cargo("build")).stderr).unwrap();
    assert!(stderr.contains("`bool: Pod` is not satisfied"), "{stderr}");

    package.write("src/main.rs", calling.replace("= bool", "= u8"));
    package.build();
}

#[test]
#[ignore = "needs clang"]
fn a_bool_in_a_struct_is_found_and_each_way_out_works() {
    let package = Package::new(SOURCES, "");
    let source = r#"#include <hip/hip_runtime.h>
        struct Inner { bool on[4]; };
        struct Mixed { int n; Inner inner; };
        extern "C" __global__ void value(Mixed x) { __builtin_amdgcn_s_sleep(1); }
        extern "C" __global__ void slice(Mixed* x) { __builtin_amdgcn_s_sleep(1); }
        extern "C" __global__ void only_bools(Inner x) { __builtin_amdgcn_s_sleep(1); }"#;
    let cases = [
        ("value", "x: Mine", "x: Mine"),
        ("value", "x: [u8; 8]", "x: [u8; 8]"),
        ("slice", "x: &mut [Mine; 1]", "x: *mut Mine"),
        ("slice", "x: &mut [[u8; 8]; 1]", "x: *mut [u8; 8]"),
    ];
    package.write("k.hip", source);
    for (symbol, arg, unsafely) in cases {
        package.declare(SOURCES, &entry(symbol, arg));
        assert!(help(&package).starts_with("make each such `bool` an `unsigned char`"));
        package.declare(SOURCES, &format!("{symbol} = {{ args = ['{unsafely}'] }}"));
        package.accept();
    }
    package.declare(SOURCES, &entry("only_bools", "x: u32"));
    assert_eq!(help(&package), "write `x: [bool; 4]`");
    package.declare(SOURCES, &entry("only_bools", "x: [bool; 4]"));
    package.accept();

    package.write("k.hip", source.replace("bool on", "unsigned char on"));
    for (symbol, arg, _) in cases {
        package.declare(SOURCES, &entry(symbol, arg));
        package.accept();
    }
}

const TALLY: &str = r#"#include <hip/hip_runtime.h>
extern "C" __global__ void tally(const bool* mask, unsigned* counts) { counts[mask[0]] += 1; }
extern "C" __global__ void flip(bool* mask) { mask[0] = !mask[0]; }
extern "C" __global__ void spoil(unsigned char* bytes) { bytes[1] = 200; }
"#;

const TALLYING: &str = r#"
use registry_runtime::{Device, Launch, Result};
registry_runtime::kernel_registry!();

fn main() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let mut counts = stream.zeroed(2)?;
    let mut mask = stream.upload(&[true, false, true])?;
    for index in 0..3 {
        tally(&stream, mask.view(index..)?, &mut counts)?;
    }
    println!("{:?}", stream.download(&counts)?);

    let one = Launch::linear(1, 1);
    let mut other = stream.zeroed::<bool>(3)?;
    flip(&stream, other.view_mut(2..)?)?;
    unsafe { flip_unsafely(&stream, one, &mut other)? };
    stream.copy(other.view(..2)?, mask.view_mut(1..)?)?;
    println!("{:?} {:?}", stream.download(&other)?, stream.download(&mask)?);

    unsafe { spoil(&stream, one, mask.ptr().cast::<u8>())? };
    println!("{}", stream.download(&mask).unwrap_err());
    Ok(())
}"#;

#[test]
#[ignore = "needs clang"]
fn buffers_of_bools_reach_kernels_on_the_cpu_device() {
    let kernels = format!(
        "tally = {{ args = ['mask: &[u8; 1]', 'counts: &mut [u32; 2]'], {SAFE} }}
         flip = {{ args = ['mask: &mut [bool; 1]'], {SAFE} }}
         flip_unsafely = {{ symbol = 'flip', args = ['mask: *mut bool'] }}
         spoil = {{ args = ['bytes: *mut u8'] }}"
    );
    let package = Package::new(SOURCES, &kernels);
    package.write("k.hip", TALLY);
    package.write("src/main.rs", TALLYING);
    assert_eq!(help(&package), "write `mask: &[bool; 1]`");

    package.declare(SOURCES, &kernels.replace("&[u8; 1]", "&[bool; 1]"));
    package.accept();
    let stdout = stdout_of(&mut package.cargo("run"));
    let expected = "[1, 2]\n[true, false, true] [true, true, false]\n\
                    element 1 of the buffer is not a valid `bool`";
    assert!(stdout.starts_with(expected), "{stdout}");
}
