//! Choosing a family's member or a variant in a program.

use test_builders::{Compression, Fatbin, Kernel, dll, ptx};
use test_support::{run, stdout_of};

use crate::package::{OBJECTS, Package};

// llvm-cxxfilt: void ops::rmsnorm<float, 256>(float*), and likewise for 512 and for <double, 256>
const FLOAT_256: &str = "_ZN3ops7rmsnormIfLi256EEEvPT_";
const FLOAT_512: &str = "_ZN3ops7rmsnormIfLi512EEEvPT_";
const DOUBLE_256: &str = "_ZN3ops7rmsnormIdLi256EEEvPT_";

const BY_NAME: &str = r#"
registry_runtime::kernel_registry!();

fn main() {
    let device = registry_runtime::Device::dry_run("gfx90a").unwrap();
    for name in std::env::args().skip(1) {
        let member = NORM.select().member(&name);
        match member.try_supports(&device) {
            Ok(true) => println!("{}", member.load(&device).unwrap().symbol()),
            Ok(false) => println!("only {}", member.code_for("gfx1100").unwrap().symbol()),
            Err(error) => println!("{:?} {}: {error}", error.kind(), member.supports(&device)),
        }
    }
}"#;

#[test]
fn a_member_answers_to_each_name_that_the_manifest_takes_and_a_typo_is_an_error() {
    let package = Package::new(OBJECTS, r#"norm = { symbols = ["*rmsnorm*"] }"#);
    let kernel = |name| Kernel::new(name).pointer();
    package.object("gfx90a", [FLOAT_256, FLOAT_512, "rmsnorm_c"].map(kernel));
    package.object("gfx1100", [kernel(DOUBLE_256)]);
    package.write("src/main.rs", BY_NAME);
    package.accept();

    let cases = [
        (FLOAT_512, FLOAT_512),
        ("rmsnorm_c", "rmsnorm_c"),
        ("rmsnorm<float, 256>", FLOAT_256),
        ("ops::rmsnorm<float,512>", FLOAT_512),
        ("void ops::rmsnorm<float, 256>(float*)", FLOAT_256),
        ("rmsnorm<double, 256>", &format!("only {DOUBLE_256}")),
        (
            "rmsnorm",
            "InvalidArgument false: `rmsnorm` could be several members of `norm`, such as \
             `ops::rmsnorm<double,256>(double*)` and `ops::rmsnorm<float,256>(float*)`; give its \
             template arguments or its parameters too",
        ),
        (
            "ops::rmsnorm<float, 257>",
            "NotFound false: `norm` has no member `ops::rmsnorm<float, 257>`; did you mean \
             `ops::rmsnorm<float,256>`?",
        ),
        (
            "rmsnorm_d",
            "NotFound false: `norm` has no member `rmsnorm_d`; did you mean `rmsnorm_c`?",
        ),
    ];
    let names = cases.map(|(name, _)| name);
    let printed = stdout_of(package.cargo("run").arg("--").args(names));
    assert_eq!(
        Vec::from_iter(printed.lines()),
        cases.map(|(_, answer)| answer)
    );
}

const REPLACING: &str = r#"
use registry_runtime::{Device, cuda_module};
registry_runtime::kernel_registry!();

fn main() -> registry_runtime::Result<()> {
    let fatbin = include_bytes!("../module.fatbin");
    let module = unsafe { cuda_module(fatbin.as_ptr().cast()) }.unwrap();
    let device = Device::dry_run("gfx1100")?;
    let other = Device::dry_run("gfx90a")?;
    for name in ["enc0", "enc1"] {
        let kernel = REGISTRY.find_replacement(name, module).unwrap();
        assert!(*kernel == ENC && std::ptr::eq(kernel.load(&device)?.kernel(), ENC.untyped()));
        println!(
            "{} {} {} {}",
            kernel.load(&device)?.symbol(),
            kernel.select().load(&device)?.symbol(),
            kernel.select().member("enc0").load(&device)?.symbol(),
            kernel.supports(&other),
        );
    }
    assert!(ENC.load(&device).is_err());
    Ok(())
}"#;

#[test]
fn a_replacement_remembers_the_member_that_was_looked_up() {
    let keys = format!("{OBJECTS}\nlibraries.net.paths = [\"net.dll\"]");
    let package = Package::new(&keys, r#"enc = { symbols = ["enc*"], replaces = "net" }"#);
    let kernel = |name| Kernel::new(name).pointer();
    package.object("gfx1100", ["enc0", "enc1"].map(kernel));
    package.object("gfx90a", [kernel("enc0")]);
    let text = ptx(&[("enc0", &[".u64"]), ("enc1", &[".u64"])]);
    let fatbin = Fatbin::new().ptx(90, &text, Compression::Zstd).build();
    package.write("net.dll", dll(&[&fatbin]));
    package.write("module.fatbin", fatbin);
    package.write("src/main.rs", REPLACING);
    package.accept();
    assert_eq!(
        stdout_of(&mut package.cargo("run")),
        "enc0 enc0 enc0 true\nenc1 enc1 enc0 false\n"
    );
}

const ONLY_IN_A_VARIANT: &str = "
use registry_runtime::{Device, Launch};
registry_runtime::kernel_registry!();

fn main() -> registry_runtime::Result<()> {
    let stream = Device::dry_run(\"gfx1100\")?.stream()?;
    unsafe { both(&stream, Launch::linear(1, 1)) }?;
    UNUSED.select().variant(\"fp8\").load(stream.device())?;
    unsafe { only_fp8(&stream, Launch::linear(1, 1)) }?;
    Ok(())
}";

#[test]
fn a_kernel_with_code_only_in_variants_has_no_launch_function() {
    let keys = format!("{OBJECTS}\nvariants.fp8 = [\"fp8/*.hsaco\"]");
    let package = Package::new(&keys, "both = {}\nonly_fp8 = {}\nunused = {}");
    package.object("gfx1100", [Kernel::new("both")]);
    let kernels = ["both", "only_fp8", "unused"].map(Kernel::new);
    package.object_at("fp8/gfx1100.hsaco", "gfx1100", kernels);
    package.write("src/main.rs", ONLY_IN_A_VARIANT);
    package.accept();

    let output = run(&mut package.cargo("check"));
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.contains("expected function, found"), "{stderr}");
    assert!(
        stderr.contains("`only_fp8`") && stderr.contains("1 previous error"),
        "{stderr}"
    );
}
