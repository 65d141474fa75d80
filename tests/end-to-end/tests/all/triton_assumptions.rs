//! Each launch is held to what the `.ttir` of its own code assumes of the arguments.

use std::process::Command;

use registry_model::assumption::{Assumption, Property};
use test_operations::Operation;
use test_support::{installed, stdout_of};

use crate::package::{OBJECTS, Package};
use crate::triton::{GFX942, GFX1100, Output};

const ACCEPT: Operation = Operation::Accept { prune: false };
const MATMUL: &str = "matmul = { triton = true, args = ['n: i32', 'c: *mut f32'] }";
const SAFE: &str = "triton = true, args = ['n: i32', 'c: &mut [f32; n]'], unsafe-assume-safe = true, \
                    launch = { threads = ['256'], block = [256], dynamic-lds = 8192 }";

const PLAIN: &str = "(%n: i32, %c: !tt.ptr<f32>) {";
const SPECIALISED: &str = "(%n: i32 {tt.divisibility = 16 : i32}, \
    %c: !tt.ptr<f32> {tt.divisibility = 16 : i32, tt.pointer_range = 32 : i32}) {";

/// Triton 3.9 writes this for `tl.assume(n > 0 and 4096 >= n)` and `tl.assume(n % 8 == 0)`, and then
/// for an assumption within an `if`, and for one after an early return.
const WITH_HINTS: &str = "(%n: i32, %c: !tt.ptr<f32>) attributes {noinline = false} {
    %c0_i32 = arith.constant 0 : i32 loc(#loc1)
    %c8_i32 = arith.constant 8 : i32 loc(#loc1)
    %c4096_i32 = arith.constant 4096 : i32 loc(#loc1)
    %0 = arith.cmpi sgt, %n, %c0_i32 : i32 loc(#loc2)
    %1 = arith.cmpi sle, %n, %c4096_i32 : i32 loc(#loc2)
    %2 = arith.andi %0, %1 : i1 loc(#loc2)
    llvm.intr.assume %2 : i1 loc(#loc2)
    %3 = arith.remsi %n, %c8_i32 : i32 loc(#loc3)
    %4 = arith.cmpi eq, %3, %c0_i32 : i32 loc(#loc3)
    llvm.intr.assume %4 : i1 loc(#loc3)
    %5 = arith.cmpi sgt, %n, %c8_i32 : i32 loc(#loc4)
    scf.if %5 {
      llvm.intr.assume %5 : i1 loc(#loc4)
    } loc(#loc4)
    cf.cond_br %5, ^bb2, ^bb1 loc(#loc5)
  ^bb1:  // pred: ^bb0
    tt.return loc(#loc5)
  ^bb2:  // pred: ^bb0
    llvm.intr.assume %5 : i1 loc(#loc6)
    tt.return loc(#loc)
  }";

fn write(package: &Package, output: Output, stem: &str, function: &str) {
    output.write(package, stem);
    let ttir = format!("module {{\n  tt.func public @{}{function}\n", output.name);
    package.write(&format!("{stem}.ttir"), ttir);
}

fn assumed(package: &Package, operation: Operation) -> Option<Vec<Assumption>> {
    let report = package.run(operation);
    assert!(report.passed(), "{report}");
    report.record.kernels[0].code[0].entry.assumes.clone()
}

const LAUNCHER: &str = r#"
use registry_runtime::{Device, DevicePtr, Launch, Result};
registry_runtime::kernel_registry!();

fn show(result: Result<()>) {
    match result {
        Ok(()) => println!("ok"),
        Err(error) => println!("{:?}: {error}", error.kind()),
    }
}

fn main() -> Result<()> {
    let launch = Launch::with_required_block([1]);
    let null = DevicePtr::<f32>::null();
    let device = Device::dry_run("gfx1100")?;
    show(unsafe { matmul(&device.stream()?, launch, 1001, null) });

    let device = Device::dry_run("gfx942")?;
    let stream = device.stream()?;
    let mut c = stream.zeroed::<f32>(1 << 29)?;
    show(safe(&stream, 1024, &mut c));
    show(safe(&stream, 1001, &mut c));
    show(safe(&stream, 16, &mut c.view_mut(1..)?));
    show(safe(&stream, 1 << 29, &mut c));
    unsafe {
        show(matmul(&stream, launch, -16, &mut c.view_mut(4..)?));
        show(matmul(&stream, launch, 16, &mut c));
        show(matmul(&stream, Launch::with_required_block([0]), 1, null));

        let function = MATMUL.load(&device)?;
        let args = matmul::args(-3, null);
        show(function.launch(&stream, launch, &args));
        show(function.launch_bytes(&stream, launch, args.as_bytes()));
        let (mut n, mut address) = (16, 8_u64);
        let pointers = [(&raw mut n).cast(), (&raw mut address).cast(), std::ptr::null_mut(), std::ptr::null_mut()];
        show(function.launch_pointers(&stream, launch, pointers.as_ptr()));

        let hinted = MATMUL.select().variant("hinted").load(&device)?;
        for n in [8, 4096, 0, 4104, 12] {
            show(hinted.launch(&stream, launch, &matmul::args(n, null)));
        }
        let apart = APART.select().member("apart").load_bytes(&device, include_bytes!("../moved"))?;
        show(apart.launch_bytes(&stream, launch, args.as_bytes()));
    }
    Ok(())
}"#;

#[test]
fn every_kind_of_launch_is_held_to_them() {
    let keys = format!("{OBJECTS}\nvariants.hinted = ['hinted/*.hsaco']");
    let kernels = format!(
        "{MATMUL}\nsafe = {{ {SAFE} }}\napart = {{ symbols = ['ap*'], embed = false, triton = true }}"
    );
    let package = Package::new(&keys, &kernels);
    let [safe, apart] = ["safe", "apart"].map(|name| Output { name, ..GFX942 });
    write(&package, GFX1100, "kernels/gfx1100", PLAIN);
    write(&package, GFX942, "kernels/gfx942", SPECIALISED);
    write(&package, GFX942, "hinted/gfx942", WITH_HINTS);
    write(&package, safe, "kernels/safe", SPECIALISED);
    write(&package, apart, "kernels/apart", SPECIALISED);
    package.accept();
    package.copy(&package.root().join("kernels/apart.hsaco"), "moved");
    for extension in ["hsaco", "json", "ttir"] {
        package.remove(&format!("kernels/apart.{extension}"));
    }
    package.write("src/main.rs", LAUNCHER);

    let stdout = stdout_of(&mut package.cargo("run"));
    let expected = [
        "ok",
        "ok",
        "InvalidArgument: cannot launch `safe`: Triton compiled this code for `n % 16 == 0`, but `n` is 1001",
        "`aligned(c, 16)`, but `c` is at 0x",
        "`size_of_val(c) < 2 GiB`, but `c` has 2147483648 bytes",
        "ok",
        "`c` has 2147483648 bytes",
        "ok",
        "`n` is -3",
        "`n` is -3",
        "`c` is at 0x8",
        "ok",
        "ok",
        "`n >= 1`, but `n` is 0",
        "`n <= 4096`, but `n` is 4104",
        "`n % 8 == 0`, but `n` is 12",
        "`n` is -3",
    ];
    assert_eq!(stdout.lines().count(), expected.len(), "{stdout}");
    for (line, expected) in stdout.lines().zip(expected) {
        assert!(line.contains(expected), "{expected}\n{stdout}");
    }
}

#[test]
fn they_are_pinned_and_a_lock_of_format_1_hides_none() {
    let package = Package::new(OBJECTS, MATMUL);
    write(&package, GFX942, "kernels/k", PLAIN);
    assert_eq!(assumed(&package, ACCEPT), Some(Vec::new()));

    let multiple = "(%n: i32 {tt.divisibility = 16 : i32}, %c: !tt.ptr<f32>) {";
    write(&package, GFX942, "kernels/k", multiple);
    let report = package.run(Operation::Audit).to_string();
    assert!(report.contains("assumptions `n % 16 == 0`"), "{report}");
    assert!(!package.run(Operation::BuildWithoutPin).passed());

    let is = Property::MultipleOf(16);
    let expected = Some(vec![Assumption { arg: 0, is }]);
    assert_eq!(assumed(&package, ACCEPT), expected);
    package.remove("kernels/k.ttir");
    for operation in [Operation::BuildWithoutPin, Operation::Docs, ACCEPT] {
        assert_eq!(assumed(&package, operation), expected);
    }

    let lock = package.read("kernels.lock");
    package.write("kernels.lock", lock.replace("arg = 0", "arg = 4"));
    assert_eq!(package.codes(Operation::Build), ["error[invalid-lock]"]);

    package.write("kernels.lock", lock);
    write(&package, GFX942, "kernels/k", multiple);
    package.age_the_lock(&[", assumes = [{ arg = 0, is = { multiple-of = 16 } }]"]);
    assert_eq!(assumed(&package, Operation::Build), expected);
}

#[test]
fn a_safe_launch_needs_the_ttir_or_a_waiver() {
    let package = Package::new(OBJECTS, &format!("matmul = {{ {SAFE} }}"));
    GFX942.write(&package, "kernels/k");
    assert_eq!(package.codes(ACCEPT), ["error[triton]"]);
    let waived = format!("matmul = {{ {SAFE}, allow = ['triton'] }}");
    package.declare(OBJECTS, &waived);
    assert_eq!(package.codes(ACCEPT), ["waived[triton]"]);
    package.declare(OBJECTS, MATMUL);
    assert_eq!(assumed(&package, ACCEPT), None);
}

/// The code for gfx942 stores four floats at a time, which that for gfx1100 may not.
const FILL: &str = r#"
import shutil, triton, triton.language as tl

@triton.jit
def fill(y, n):
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(y + i, 1.0, i < n)

multiples = {(i,): [["tt.divisibility", 16]] for i in (0, 1)}
for target, wave_size, assumed in ("gfx942", 64, multiples), ("gfx1100", 32, None):
    source = triton.compiler.ASTSource(fill, {"y": "*fp32", "n": "i32"}, {}, assumed)
    gpu = triton.backends.compiler.GPUTarget("hip", target, wave_size)
    made = triton.compile(source, target=gpu, options={"num_warps": 256 // wave_size})
    for end in "hsaco", "json", "ttir":
        shutil.copy(made.metadata_group["fill." + end], f"{target}.{end}")
"#;

#[test]
#[ignore = "needs Triton"]
fn trials_make_the_calls_that_each_object_allows() {
    let declare = |length: &str| {
        format!(
            "fill = {{ triton = true, args = ['y: &mut [f32; {length}]', 'n: i32'], allow = ['triton'], \
             launch = {{ blocks = ['n.div_ceil(1024)'], block = [256] }}, unsafe-assume-safe = true }}"
        )
    };
    let objects = "objects = ['*.hsaco']";
    let package = Package::new(objects, &declare("n"));
    package.write("fill.py", FILL);
    let mut python = Command::new("python3");
    python.env("PYTHONPATH", installed("triton"));
    python.env("TRITON_CACHE_DIR", package.root().join("cache"));
    stdout_of(python.arg("fill.py").current_dir(package.root()));
    let trials = package.accept().trials;
    assert!(trials[0].were_thorough(), "{trials:?}");

    package.declare(objects, &declare("n / 16 * 16"));
    assert!(package.refusal().contains("its promise, as gfx1100"));

    package.declare(objects, &declare("n"));
    package.remove("gfx942.ttir");
    package.remove("kernels.lock");
    assert!(package.refusal().contains("its promise, as gfx942"));
}
