//! Kernels with `triton = true`, on made-up objects with the JSON that Triton would write.

use std::fs;

use test_builders::{CodeObject, Kernel};
use test_operations::Operation;
use test_support::stdout_of;

use crate::package::{OBJECTS, Package};

const ACCEPT: Operation = Operation::Accept { prune: false };
const MATMUL: &str = r#"matmul = { triton = true, args = ["n: i32", "c: *mut f32"] }"#;
const NO_SCRATCH: &str = r#", "global_scratch_size": 0, "profile_scratch_size": 0"#;

/// What Triton makes of a kernel `(n, c)` for one target.
#[derive(Clone, Copy)]
pub struct Output {
    pub name: &'static str,
    pub target: &'static str,
    pub wave_size: u32,
    pub lds: u32,
    pub scratch_pointers: usize,
    /// The end of its JSON.
    pub more_keys: &'static str,
}

pub const GFX942: Output = Output {
    name: "matmul",
    target: "gfx942",
    wave_size: 64,
    lds: 8192,
    scratch_pointers: 2,
    more_keys: NO_SCRATCH,
};

pub const GFX1100: Output = Output {
    target: "gfx1100",
    wave_size: 32,
    lds: 16384,
    ..GFX942
};

impl Output {
    fn object(&self) -> CodeObject {
        let mut kernel = Kernel::new(self.name).value(4).pointer();
        for _ in 0..self.scratch_pointers {
            kernel = kernel.pointer();
        }
        let kernel = kernel.wave_size(self.wave_size);
        CodeObject::new(self.target).kernel(kernel.max_block_size(4 * self.wave_size))
    }

    /// Writes `STEM.hsaco` and `STEM.json`.
    pub fn write(&self, package: &Package, stem: &str) {
        let Self {
            name,
            target,
            wave_size,
            lds,
            more_keys,
            ..
        } = self;
        let json = format!(
            r#"{{"name": "{name}", "arch": "{target}", "num_warps": 4, "warp_size": {wave_size},
                "num_ctas": 1, "shared": {lds}{more_keys}}}"#
        );
        package.write(&format!("{stem}.json"), json);
        package.write(&format!("{stem}.hsaco"), self.object().build());
    }
}

fn two_targets(kernels: &str) -> Package {
    let package = Package::new(OBJECTS, kernels);
    GFX942.write(&package, "kernels/gfx942");
    GFX1100.write(&package, "kernels/gfx1100");
    package
}

fn edit(package: &Package, path: &str, old: &str, new: &str) {
    let text = package.read(path);
    assert!(text.contains(old), "{text}");
    package.write(path, text.replace(old, new));
}

/// The names of the first kernel's arguments that are part of its signature.
fn parameters(package: &Package, operation: Operation) -> Vec<String> {
    let report = package.run(operation);
    assert!(report.passed(), "{report}");
    let args = report.record.kernels[0].args.iter();
    let passed = args.filter(|arg| arg.ty.is_some());
    passed.map(|arg| arg.name.clone()).collect()
}

const LAUNCHER: &str = r#"
use registry_runtime::{Device, DevicePtr, Function, Launch, Result};
registry_runtime::kernel_registry!();

fn show(device: &Device, result: Result<()>) {
    match (result, &device.take_launches()[..]) {
        (Ok(()), [sent]) => println!("{} {} {}", sent.block[0], sent.dynamic_lds, sent.cooperative),
        (Err(error), []) => println!("{:?}: {error}", error.kind()),
        other => panic!("{other:?}"),
    }
}

fn send<K>(device: &Device, function: Function<K>, launch: Launch) -> Result<()> {
    show(device, unsafe { function.launch_bytes(&device.stream()?, launch, &[0; 32]) });
    Ok(())
}

fn main() -> Result<()> {
    let required = Launch::with_required_block([3]);
    let own = Launch::new([3], [128]);
    for target in ["gfx942", "gfx1100"] {
        let device = Device::dry_run(target)?;
        let stream = device.stream()?;
        for launch in [required, Launch::new([1], [64])] {
            show(&device, unsafe { matmul(&stream, launch, 1, DevicePtr::<f32>::null()) });
        }
    }
    let device = Device::dry_run("gfx1100")?;
    let plain = MATMUL.load(&device)?;
    assert_eq!(plain.required_dynamic_lds(), Some(16384));
    for launch in [own, required.dynamic_lds(16383), own.dynamic_lds(16384), required.dynamic_lds(20000)] {
        send(&device, plain, launch)?;
    }

    let small = MATMUL.select().variant("small").load(&device)?;
    send(&device, small, required)?;
    let together = FAMILY.select().member("together").load(&device)?;
    send(&device, together, required)?;
    send(&device, together, own.dynamic_lds(16384))?;

    let apart = APART.select().load_bytes(&device, include_bytes!("../moved"))?;
    send(&device, apart, required)?;
    send(&device, apart, own)?;
    let newer = unsafe { APART.select().allow_newer() };
    println!("{}", newer.load_bytes(&device, include_bytes!("../newer")).unwrap_err().to_string().replace('\n', " "));
    Ok(())
}"#;

#[test]
fn each_launch_is_held_to_the_block_and_the_lds_of_its_own_object() {
    let package = two_targets("");
    let kernels = format!(
        "{MATMUL}\nfamily = {{ symbols = ['to*'], triton = true }}\n\
         apart = {{ embed = false, triton = true }}"
    );
    let keys = format!("{OBJECTS}\nvariants.small = ['small/*.hsaco']");
    package.declare(&keys, &kernels);
    Output { lds: 64, ..GFX1100 }.write(&package, "small/gfx1100");
    let together = Output {
        name: "together",
        more_keys: r#", "launch_cooperative_grid": true, "profile_scratch_size": 0"#,
        ..GFX1100
    };
    together.write(&package, "kernels/together");
    let apart = Output {
        name: "apart",
        lds: 512,
        ..GFX1100
    };
    apart.write(&package, "kernels/apart");
    package.accept();
    package.write("moved", apart.object().build());
    package.write("newer", apart.object().global("new", &[1]).build());
    package.remove("kernels/apart.hsaco");
    package.remove("kernels/apart.json");
    package.write("src/main.rs", LAUNCHER);

    let stdout = stdout_of(&mut package.cargo("run"));
    let expected = [
        "256 8192 false",
        "InvalidLaunch: cannot launch `matmul`: the block is [64, 1, 1], but Triton compiled this code for [256, 1, 1]",
        "128 16384 false",
        "Triton compiled this code for [128, 1, 1]",
        "gives it 0 bytes of dynamic LDS, but Triton compiled this code for 16384",
        "gives it 16383 bytes",
        "128 16384 false",
        "128 20000 false",
        "128 64 false",
        "128 16384 true",
        "128 16384 true",
        "128 512 false",
        "gives it 0 bytes of dynamic LDS, but Triton compiled this code for 512",
        "only for pinned code of Triton's",
    ];
    assert_eq!(stdout.lines().count(), expected.len(), "{stdout}");
    for (line, expected) in stdout.lines().zip(expected) {
        assert!(line.contains(expected), "{expected}\n{stdout}");
    }
}

/// The keys and the counts are those of Triton 3.2.0, 3.3.1, 3.4.0, 3.5.1 and 3.9.0.
#[test]
fn each_release_loses_only_the_scratch_pointers_that_it_has() {
    let package = Package::new(OBJECTS, MATMUL);
    for (more_keys, scratch_pointers) in [
        ("", 0),
        (r#", "triton_version": "3.3.1""#, 1),
        (r#", "triton_version": "3.4.0""#, 1),
        (
            r#", "triton_version": "3.5.1", "profile_scratch_size": 0"#,
            2,
        ),
        (NO_SCRATCH, 2),
    ] {
        let output = Output {
            more_keys,
            scratch_pointers,
            ..GFX942
        };
        output.write(&package, "kernels/gfx942");
        assert_eq!(parameters(&package, ACCEPT), ["n", "c"], "{more_keys}");
        assert_eq!(parameters(&package, Operation::Docs), ["n", "c"]);
    }
}

#[test]
fn a_scratch_pointer_that_any_object_uses_is_an_argument() {
    let package = two_targets(MATMUL);
    let key = r#""global_scratch_size": "#;
    let json = "kernels/gfx942.json";
    edit(&package, json, &format!("{key}0"), &format!("{key}128"));
    assert_eq!(package.codes(ACCEPT), ["error[arg-count]"]);
    assert!(package.refusal().contains("global_scratch: *mut c_void"));

    let skipping = "matmul = { triton = true, skip-args = ['global_scratch'] }";
    package.declare(OBJECTS, skipping);
    assert_eq!(package.codes(ACCEPT), ["error[invalid-value]"]);

    package.declare(OBJECTS, "matmul.triton = true");
    let expected = ["arg0", "arg1", "global_scratch"];
    assert_eq!(parameters(&package, ACCEPT), expected);
    assert!(
        package
            .read("kernels.lock")
            .contains("global-scratch = 128")
    );
}

#[test]
fn a_json_that_is_not_the_objects_is_refused() {
    let package = two_targets(MATMUL);
    let json = "kernels/gfx942.json";
    for (old, new, said) in [
        ("matmul", "softmax", "it is for `softmax`"),
        ("gfx942", "gfx950", "it is for gfx950"),
        (": 64", ": 32", "waves of 32"),
        (": 4,", ": 2,", "blocks of 128 threads"),
        (": 4,", ": 4294967295,", "blocks of 274877906880 threads"),
        (": 1,", ": 2,", "clusters of 2 blocks"),
        ("8192", "65537", "65537 bytes of LDS"),
        ("8192", "-1", "it is not what Triton writes"),
        ("\"shared\"", "\"other\"", "missing field `shared`"),
        ("}", "", "it is not what Triton writes"),
    ] {
        GFX942.write(&package, "kernels/gfx942");
        edit(&package, json, old, new);
        assert_eq!(package.codes(ACCEPT), ["error[triton-json]"], "{new}");
        let refusal = package.refusal();
        assert!(
            refusal.contains(said) && refusal.contains(json),
            "{refusal}"
        );
    }
    let older = Output {
        scratch_pointers: 0,
        ..GFX942
    };
    older.write(&package, "kernels/gfx942");
    assert!(package.refusal().contains("end in 2 scratch pointers"));
}

#[test]
fn the_json_is_pinned_watched_and_packaged() {
    let package = two_targets(MATMUL);
    let json = "kernels/gfx942.json";
    let report = package.accept();
    let dependencies = &report.dependencies;
    assert!(dependencies.watched.contains(json) && dependencies.required.contains(json));

    edit(&package, json, "{", r#"{"hash": "of no weight", "#);
    assert!(package.codes(Operation::Build).is_empty());
    edit(&package, json, "8192", "9216");
    let report = package.run(Operation::Build);
    assert!(!report.passed(), "{report}");
    let found = report.findings()[0].found.as_deref();
    assert!(
        found.unwrap().contains("9216 bytes of dynamic LDS"),
        "{report}"
    );

    package.remove(json);
    assert_eq!(package.codes(Operation::Build), ["error[missing-file]"]);
    fs::remove_dir_all(package.root().join("kernels")).unwrap();
    let report = package.run(Operation::Docs);
    assert!(report.passed(), "{report}");
    let mut lds = Vec::new();
    for code in &report.record.kernels[0].code {
        lds.push(code.entry.triton.unwrap().dynamic_lds);
    }
    assert_eq!(lds, [16384, 8192]);
}

#[test]
fn an_object_and_its_json_must_be_replaced_together() {
    let (object, json) = ("kernels/gfx942.hsaco", "kernels/gfx942.json");
    let package = two_targets(MATMUL);
    package.accept();

    // Triton's objects name the source's folder, and its JSON does not.
    let moved = GFX942.object().section(".comment", b"another folder");
    package.write(object, moved.build());
    package.accept();

    let kernel = Kernel::new("matmul").value(4).pointer().pointer().pointer();
    let recompiled = kernel.max_block_size(256).code(&[0; 16]);
    package.write(object, CodeObject::new("gfx942").kernel(recompiled).build());
    assert_eq!(package.codes(ACCEPT), ["error[triton]"]);
    assert!(package.refusal().contains("and this file has not"));
    edit(&package, json, "{", r#"{"hash": "another", "#);
    package.accept();

    edit(&package, json, "8192", "4096");
    assert!(package.refusal().contains("less LDS"));
    let waived = MATMUL.replace("true,", "true, allow = ['triton'],");
    package.declare(OBJECTS, &waived);
    assert_eq!(package.codes(ACCEPT), ["waived[triton]"]);
    package.declare(OBJECTS, MATMUL);
    package.accept();
}

#[test]
fn a_ttir_of_another_kernel_is_refused() {
    let package = two_targets(MATMUL);
    for (signature, codes) in [
        ("matmul(%n: i32, %c: !tt.ptr<f32>)", &[][..]),
        ("matmul(%n: i32, %c: !tt.of_a_later_release, %d: i32)", &[]),
        ("matmul(%n: i64, %c: !tt.ptr<f32>)", &["error[triton]"]),
        ("matmul(%c: !tt.ptr<f32>)", &["error[triton]"]),
        ("softmax(%n: i32, %c: !tt.ptr<f32>)", &["error[triton]"]),
    ] {
        package.write(
            "kernels/gfx942.ttir",
            format!("tt.func public @{signature}"),
        );
        assert_eq!(package.codes(ACCEPT), codes, "{signature}");
    }
}

#[test]
fn the_lock_stands_in_only_for_the_same_key_and_bytes() {
    let apart =
        |triton| format!("matmul = {{ embed = false, triton = {triton}, allow = ['triton'] }}");
    for pinned in [false, true] {
        let package = two_targets(&apart(pinned));
        package.accept();
        package.declare(OBJECTS, &apart(!pinned));
        assert!(!package.run(Operation::Build).passed());
        fs::remove_dir_all(package.root().join("kernels")).unwrap();
        for operation in [Operation::Build, Operation::Docs] {
            assert_eq!(package.codes(operation), ["error[outdated-lock]"]);
        }
        assert!(package.refusal().contains("was not read"));
    }

    let package = two_targets(&apart(true));
    package.accept();
    package.remove("kernels/gfx942.json");
    assert!(package.codes(Operation::Build).is_empty());
    let other = GFX942.object().global("new", &[1]);
    package.write("kernels/gfx942.hsaco", other.build());
    assert_eq!(package.codes(ACCEPT), ["error[missing-file]"]);
}

#[test]
fn a_safe_launch_must_suit_every_object() {
    let package = two_targets("");
    for stem in ["kernels/gfx942", "kernels/gfx1100"] {
        let signature = "tt.func public @matmul(%n: i32, %c: !tt.ptr<f32>)";
        package.write(&format!("{stem}.ttir"), signature);
    }
    let declare = |lds: u32| {
        let kernel = format!(
            "matmul = {{ triton = true, unsafe-assume-safe = true, allow = ['dynamic-lds'], \
             args = ['n: i32', 'c: &mut [f32; n]'], \
             launch = {{ threads = ['n * 256'], block = [256], dynamic-lds = {lds} }} }}"
        );
        package.declare(OBJECTS, &kernel);
    };
    declare(16384);
    assert_eq!(package.codes(ACCEPT), ["error[launch-block]"]);
    package.remove("kernels/gfx1100.hsaco");
    declare(8191);
    assert!(package.refusal().contains("`dynamic-lds = 8192`"));
    declare(8192);
    package.accept();

    let cooperative = r#"{"launch_cooperative_grid": true, "#;
    edit(&package, "kernels/gfx942.json", "{", cooperative);
    assert!(package.codes(ACCEPT).is_empty());
}

#[test]
fn without_the_key_there_is_one_error_and_no_generated_function() {
    let package = two_targets("matmul = {}");
    assert_eq!(package.codes(ACCEPT), ["error[triton]"]);
    package.declare(OBJECTS, "matmul = { allow = ['triton'] }");
    assert_eq!(package.codes(ACCEPT), ["waived[triton]"]);
    package.declare(OBJECTS, "matmul = {}");
    assert_eq!(package.codes(Operation::Build), ["error[triton]"]);
    package.remove("kernels.lock");
    package.declare(&format!("{OBJECTS}\ngenerate = ['*']"), "");
    assert_eq!(package.codes(ACCEPT), ["error[not-generated]"]);
    assert!(package.refusal().contains("`triton = true`"));

    package.declare(OBJECTS, "matmul = {}");
    package.remove("kernels/gfx942.json");
    package.write("kernels/gfx1100.json", r#"{"name": "of another tool"}"#);
    assert!(package.codes(ACCEPT).is_empty());
}

#[test]
fn phases_are_refused() {
    let package = two_targets("matmul = { triton = true, optional-phases = ['{}_*'] }");
    assert_eq!(package.codes(ACCEPT), ["error[conflicting-keys]"]);
}
