//! A launch's contract: its expressions in the manifest, and what the generated functions make of them.

use test_builders::Kernel;
use test_operations::Operation;
use test_support::{run, stdout_of};

use crate::package::{OBJECTS, Package, like_saxpy};

const HALVE: &str = r#"
[package.metadata.kernel-registry.kernels.halve]
args = ["x: &[f32; rows * width]", "bias: Option<&[f32; width / 2]>", "y: &mut [f32; rows * (width / 2)]", "width: u32"]
requires = ["width % 2 == 0", "width <= 4096", "aligned(x, 8)"]
launch = { sizes = ["rows"], blocks = ["rows"], block = [64], dynamic-lds = "width * 4" }
unsafe-assume-safe = true
"#;

const OTHERS: &str = r#"
[package.metadata.kernel-registry.kernels.window]
args = ["shape: Shape", "steps: [i16; 2]", "out: Option<&mut [u8; (shape.size.width - 3) / steps[1] + 1]>"]
requires = ["shape.shift >= -4", "Rows <= shape.size.width"]
launch = { sizes = ["Rows"], threads = ["shape.size.width.div_ceil(4)", "Rows"], block = [8, 2] }
unsafe-assume-safe = true

[package.metadata.kernel-registry.kernels.raw]
args = ["n: u32", "a: f32", "x: *const f32", "y: *mut c_void"]
requires = ["n % 4 == 0", "aligned(y, 16)"]
"#;

const PROGRAM: &str = r#"
use registry_runtime::{Device, KernelArg, Launch, Result, bytemuck};
registry_runtime::kernel_registry!();

#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Size { height: u32, width: u32 }
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Shape { shift: i32, size: Size }
unsafe impl bytemuck::Zeroable for Shape {}
unsafe impl bytemuck::Pod for Shape {}

fn main() -> Result<()> {
    let device = Device::dry_run("gfx1100")?;
    let stream = device.stream()?;
    let show = |result: Result<()>| match (result, device.take_launches().pop()) {
        (Ok(()), Some(sent)) => {
            let nulls = ["bias", "out"].into_iter().filter(|name| sent.arg::<u64>(name) == Some(0));
            println!("{:?} {} {:?}", sent.grid, sent.dynamic_lds, Vec::from_iter(nulls));
        }
        (Err(error), None) => println!("{:?}: {error}", error.kind()),
        other => println!("{other:?}"),
    };
    let (x, bias) = (stream.zeroed::<f32>(13)?, stream.zeroed::<f32>(2)?);
    let mut y = stream.zeroed::<f32>(6)?;
    let (width, rows) = (4, 3);
    show(halve(&stream, &x, Some(bias.view(..)?), &mut y, width, rows));
    show(halve(&stream, &x, None, &mut y, 6, 2));
    show(halve(&stream, &x, Some(bias.view(..)?), &mut y, 6, 2));
    show(halve(&stream, &x, None, &mut y, 3, 2));
    show(halve(&stream, &x, None, &mut y, 4, usize::MAX));
    show(halve(&stream, &x, None, &mut y, 0, 1 << 32));
    let misaligned = halve(&stream, x.view(1..)?, None, &mut y, 4, 3).unwrap_err().to_string();
    assert!(misaligned.starts_with("`halve` requires `aligned(x, 8)`") && misaligned.contains("4 past"));
    let theirs = device.stream()?.zeroed(2)?;
    show(halve(&stream, &x, Some(theirs.view(..)?), &mut y, 4, 3));

    let mut out = stream.zeroed::<u8>(32)?;
    let shape = |shift, width| Shape { shift, size: Size { height: 0, width } };
    show(window(&stream, shape(-4, 65), [0, 2], Some(out.view_mut(..)?), 5));
    show(window(&stream, shape(-4, 67), [0, 2], Some(out.view_mut(..)?), 5));
    show(window(&stream, shape(-5, 65), [0, 2], None, 5));
    show(window(&stream, shape(0, 4), [0, 2], None, 5));
    show(window(&stream, shape(0, 9), [0, -1], None, 1));
    show(window(&stream, shape(0, 9), [1, 0], Some(out.view_mut(..)?), 1));
    show(window(&stream, shape(0, 1), [0, 1], Some(out.view_mut(..)?), 1));

    let (function, one) = (RAW.load(&device)?, Launch::linear(1, 1));
    for n in [8, 6] {
        let (x, y) = (x.ptr(), y.ptr());
        let args = raw::args(n, 1.0, x, y);
        let pointers = [0, 4, 8, 16].map(|at| args.as_bytes()[at..].as_ptr().cast_mut().cast());
        unsafe {
            show(raw(&stream, one, n, 1.0, x, y));
            show(function.launch(&stream, one, &args));
            show(function.launch_bytes(&stream, one, args.as_bytes()));
            show(function.launch_pointers(&stream, one, pointers.as_ptr()));
        }
    }
    assert!(unsafe { raw(&stream, one, 8, 1.0, &x, y.view_mut(2..)?) }.is_err());
    let args = halve::args(&x, &bias, &mut y, 3);
    show(unsafe { HALVE.load(&device)?.launch(&stream, one, &args) });
    Ok(())
}"#;

const EXPECTED: &str = r#"[3, 1, 1] 16 []
[2, 1, 1] 24 ["bias"]
InvalidArgument: argument `bias` of `halve`: it has 2 elements, but the kernel needs 3, which is `width / 2` with width = 6
InvalidArgument: `halve` requires `width % 2 == 0`, but got width = 3
InvalidArgument: argument `x` of `halve`: it has 13 elements, but the kernel needs 73786976294838206460, which is `rows * width` with rows = 18446744073709551615, width = 4
InvalidLaunch: `blocks` of `halve`: `rows` with rows = 4294967296 is 4294967296, which is over the limit of 4294967295
InvalidArgument: argument `bias` of `halve`: the buffer belongs to another stream; use the one that made it
[3, 3, 1] 0 []
InvalidArgument: argument `out` of `window`: it has 32 elements, but the kernel needs 33, which is `(shape.size.width - 3) / steps[1] + 1` with shape.size.width = 67, steps[1] = 2
InvalidArgument: `window` requires `shape.shift >= -4`, but got shape.shift = -5
InvalidArgument: `window` requires `Rows <= shape.size.width`, but got Rows = 5, shape.size.width = 4
InvalidArgument: `window` requires `steps[1] >= 0`, but got steps[1] = -1
InvalidArgument: argument `out` of `window`: its length is `(shape.size.width - 3) / steps[1] + 1` with shape.size.width = 9, steps[1] = 0, which overflows or divides by zero
InvalidArgument: argument `out` of `window`: its length is `(shape.size.width - 3) / steps[1] + 1` with shape.size.width = 1, steps[1] = 1, which is a negative number, -1
[1, 1, 1] 0 []
[1, 1, 1] 0 []
[1, 1, 1] 0 []
[1, 1, 1] 0 []
InvalidArgument: `raw` requires `n % 4 == 0`, but got n = 6
InvalidArgument: `raw` requires `n % 4 == 0`, but got n = 6
InvalidArgument: `raw` requires `n % 4 == 0`, but got n = 6
InvalidArgument: `raw` requires `n % 4 == 0`, but got n = 6
InvalidArgument: `halve` requires `width % 2 == 0`, but got width = 3
"#;

fn package(kernels: &str) -> Package {
    let package = Package::new(OBJECTS, kernels);
    let halve = Kernel::new("halve").pointer().pointer().pointer().value(4);
    let window = Kernel::new("window").value(12).value(4).pointer();
    package.object("gfx1100", [halve, window, like_saxpy("raw")]);
    package
}

#[test]
fn every_way_to_launch_keeps_the_contract() {
    let kernels = format!("{HALVE}{OTHERS}");
    let package = package(&kernels);
    package.write("src/main.rs", PROGRAM);
    package.accept();
    assert_eq!(stdout_of(&mut package.cargo("run")), EXPECTED);

    // The binary does not describe `Shape`, so its fields are rustc's to find.
    package.declare(OBJECTS, &kernels.replace("shape.shift", "shape.size"));
    let stderr = String::from_utf8(run(&mut package.cargo("check")).stderr).unwrap();
    assert!(stderr.contains("`Size` is not an integer"), "{stderr}");
}

#[test]
fn a_flag_counts_as_0_or_1() {
    let kernel = "k = { args = ['bias: &[f32; 4 * has_bias]', 'has_bias: bool'], \
                  launch = { threads = [1], block = [1] }, unsafe-assume-safe = true }";
    let package = Package::new(OBJECTS, kernel);
    package.object("gfx1100", [Kernel::new("k").pointer().value(1)]);
    package.accept();
    let program = r#"
        registry_runtime::kernel_registry!();

        fn main() -> registry_runtime::Result<()> {
            let stream = registry_runtime::Device::dry_run("gfx1100")?.stream()?;
            for (length, has_bias) in [(0, false), (3, true), (4, true)] {
                print!("{} ", k(&stream, &stream.zeroed(length)?, has_bias).is_ok());
            }
            Ok(())
        }"#;
    package.write("src/main.rs", program);
    assert_eq!(stdout_of(&mut package.cargo("run")), "true false true ");
}

#[test]
fn a_mistake_is_a_finding_at_its_place() {
    let package = package("");
    for (right, wrong, advice) in [
        ("width / 2]>", "widht / 2]>", "did you mean `width`?"),
        ("width / 2]>", "width // 2]>", "at `/ 2`"),
        ("width / 2]>", "cols / 2]>", r#"add `sizes = ["cols"]`"#),
        ("width / 2]>", "1 - 2]>", "is negative"),
        ("width <= 4096", "x <= 4096", "use integers only"),
        ("width <= 4096", "width.x <= 4096", "a `u32`"),
        ("width <= 4096", "rows[0] <= 4096", "a `usize`"),
        ("aligned(x, 8)", "aligned(width, 8)", "these: x, bias, y"),
        ("width * 4", "width * four", "is not an integer of `halve`"),
        (
            r#"blocks = ["rows""#,
            r#"blocks = ["row""#,
            "did you mean `rows`?",
        ),
        (
            r#"sizes = ["rows""#,
            r#"sizes = ["rows", "cols""#,
            "nothing depends on",
        ),
        (
            r#"sizes = ["rows""#,
            r#"sizes = ["rows", "width""#,
            "already has a parameter",
        ),
        (
            r#"sizes = ["rows""#,
            r#"sizes = ["rows", "a: usize""#,
            "a name alone",
        ),
        (
            r#"blocks = ["rows"]"#,
            r#"threads = [1], blocks = ["rows"]"#,
            "keep one",
        ),
    ] {
        package.declare(OBJECTS, &HALVE.replacen(right, wrong, 1));
        let report = package.run(Operation::Accept { prune: false });
        let [finding] = report.findings() else {
            panic!("{wrong}: {report}")
        };
        assert!(
            finding.is_error() && report.to_string().contains(advice),
            "{report}"
        );
        let manifest = package.read("Cargo.toml");
        let line = manifest.lines().nth(finding.line - 1).unwrap();
        let start = line.find(wrong).unwrap();
        let marked = &line[finding.column - 1..];
        let end = finding.column + marked[1..].find('"').unwrap();
        assert!(
            finding.column <= start + wrong.len() && start < end,
            "{report}"
        );
    }
}

const TILES: &str = r#"#include <hip/hip_runtime.h>
    struct Extent { int tileWidth; unsigned short shape[2]; };
    struct Tiles { float scale; Extent extent; };
    extern "C" __global__ void fill(Tiles tiles, float* out) {
        int count = tiles.extent.tileWidth * tiles.extent.shape[1];
        for (int i = threadIdx.x; i < count; i += 64) out[i] = tiles.scale;
    }"#;

#[test]
#[ignore = "needs clang"]
fn fields_are_those_of_the_kernels_own_struct() {
    let package = Package::new("", "");
    package.write("k.hip", TILES);
    let declare = |length: &str| {
        package.declare(
            "targets = ['gfx1100']\nsources.all.files = ['k.hip']\nstructs = ['Tiles']",
            &format!(
                "fill = {{ args = ['tiles: Tiles', 'out: &mut [f32; {length}]'], \
                 launch = {{ blocks = [1], block = [64] }}, unsafe-assume-safe = true }}"
            ),
        );
    };
    for (length, advice) in [
        ("tiles.extent.tile_widht", "did you mean `tileWidth`?"),
        ("tiles.extent.shape[2]", "use an index below 2"),
        ("tiles.scale", "a `f32`"),
        ("tiles.extent", "a `Extent`"),
    ] {
        declare(length);
        let refusal = package.refusal();
        assert!(refusal.contains(advice), "{refusal}");
    }

    declare("tiles.extent.tile_width * tiles.extent.shape[1]");
    package.accept();
    let program = r#"
        #![forbid(unsafe_code)]
        registry_runtime::kernel_registry!();
        fn main() -> registry_runtime::Result<()> {
            let stream = registry_runtime::Device::cpu()?.stream()?;
            let tiles = |tile_width| Tiles { scale: 2.0, extent: Extent { tile_width, shape: [9, 3] } };
            let mut out = stream.zeroed(7)?;
            fill(&stream, tiles(2), &mut out)?;
            assert_eq!(stream.download(&out)?, [2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 0.0]);
            assert!(fill(&stream, tiles(3), &mut out).is_err() && fill(&stream, tiles(-1), &mut out).is_err());
            Ok(())
        }"#;
    package.write("src/main.rs", program);
    stdout_of(&mut package.cargo("run"));
}
