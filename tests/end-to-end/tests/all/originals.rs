//! Which kernel of each release a replacement stands in for.

use test_builders::{Compression, Fatbin, Kernel, cubin, dll, ptx};
use test_operations::Operation;
use test_support::stdout_of;

use crate::package::{OBJECTS, Package, vendor_dll};

const NONE: [&str; 0] = [];
const ACCEPT: Operation = Operation::Accept { prune: false };
const TWO_WORDS: &[&str] = &[".u64", ".u64"];

/// `lib::fill(float*, size_t)` in a DLL and in a `.so`.
const IN_DLL: &str = "_ZN3lib4fillEPfy";
const IN_SO: &str = "_ZN3lib4fillEPfm";
/// `lib::fill(double*, size_t)`.
const OF_DOUBLES: &str = "_ZN3lib4fillEPdm";
/// `mine(float*, size_t)`.
const MINE: &str = "_Z4minePfm";

/// A package whose object has `own`, and whose releases have these kernels.
fn package(kernels: &str, own: &[&str], releases: &[&[&str]]) -> Package {
    let library = format!("{OBJECTS}\nlibraries.net = {{ paths = ['vendor/*'], optional = true }}");
    let package = Package::new(&library, kernels);
    build(&package, own);
    for (number, symbols) in releases.iter().enumerate() {
        let kernels = Vec::from_iter(symbols.iter().map(|&symbol| (symbol, TWO_WORDS)));
        package.write(&format!("vendor/{number}"), vendor_dll(0, &kernels));
    }
    package
}

fn build(package: &Package, symbols: &[&str]) {
    let kernels = symbols.iter().map(|it| Kernel::new(it).pointer().value(8));
    package.object("gfx1100", kernels);
}

/// Each original that a build puts in the table, and what replaces it. An audit agrees.
fn table(package: &Package) -> Vec<String> {
    assert_eq!(package.codes(Operation::Audit), NONE);
    let report = package.run(Operation::Build);
    assert!(report.passed(), "{report}");
    let originals = report.record.kernels.iter().flat_map(|it| &it.originals);
    let mut rows = Vec::from_iter(originals.map(|it| row(&it.symbol, &it.replacement)));
    rows.dedup();
    rows
}

fn row(original: &str, replacement: &str) -> String {
    format!("{original} by {replacement}")
}

const NAMED_APART: &str = "mine = { replaces = 'net', original = 'lib::fill' }";

#[test]
fn one_kernel_serves_a_dll_and_a_shared_object_even_once_they_are_absent() {
    for (kernels, own) in [
        (NAMED_APART, MINE),
        ("fill = { replaces = 'net' }", IN_SO),
        ("all = { replaces = 'net', symbols = ['*fill*'] }", IN_SO),
    ] {
        let package = package(kernels, &[own], &[&[IN_DLL], &[IN_SO]]);
        package.accept();
        let expected = [row(IN_SO, own), row(IN_DLL, own)];
        assert_eq!(table(&package), expected);
        let lock = package.read("kernels.lock");
        for file in ["vendor/0", "vendor/1"] {
            package.remove(file);
            package.accept();
            assert_eq!(package.read("kernels.lock"), lock);
        }
        assert_eq!(table(&package), expected);
    }
}

#[test]
fn an_absent_release_stays_pinned_when_the_replacement_gets_another_symbol() {
    let package = package(NAMED_APART, &[MINE], &[&[IN_DLL]]);
    package.accept();
    package.remove("vendor/0");
    build(&package, &["mine"]);
    package.accept();
    assert_eq!(table(&package), [row(IN_DLL, "mine")]);
}

#[test]
fn a_kernel_with_the_very_symbol_comes_before_one_with_its_name() {
    let kernels = format!(
        "dll = {{ replaces = 'net', symbol = '{IN_DLL}' }}\nso = {{ replaces = 'net', symbol = '{IN_SO}' }}"
    );
    let package = package(&kernels, &[IN_DLL, IN_SO], &[&[IN_DLL], &[IN_SO]]);
    package.accept();
    assert_eq!(table(&package), [row(IN_DLL, IN_DLL), row(IN_SO, IN_SO)]);
}

#[test]
fn a_name_passes_to_no_kernel_with_other_pointees_or_of_another_namespace() {
    let kernels = format!("{NAMED_APART}\nkeep = {{ replaces = 'net' }}");
    let nested = "_ZN3old3lib4fillEPfm";
    let releases: &[&[&str]] = &[&[IN_SO], &["keep", OF_DOUBLES], &["keep", nested]];
    let package = package(&kernels, &[MINE, "keep"], releases);
    package.accept();
    assert_eq!(table(&package), [row("keep", "keep"), row(IN_SO, MINE)]);
}

#[test]
fn other_pointees_in_every_release_are_an_error_that_can_be_waived() {
    let refused = package(NAMED_APART, &[MINE], &[&[OF_DOUBLES]]);
    assert_eq!(refused.codes(ACCEPT), ["error[types-differ]"]);
    let kernels = NAMED_APART.replace(" }", ", allow = ['types-differ'] }");
    let waived = package(&kernels, &[MINE], &[&[OF_DOUBLES]]);
    assert_eq!(waived.codes(ACCEPT), ["waived[types-differ]"]);
}

#[test]
fn an_original_is_one_kernel_and_has_one_replacement() {
    let overloaded = package(NAMED_APART, &[MINE], &[&[IN_SO, OF_DOUBLES]]);
    assert_eq!(overloaded.codes(ACCEPT), ["error[ambiguous-symbol]"]);
    let kernels = NAMED_APART.replace("fill", "fill(float*, unsigned long)");
    let spelt_out = package(&kernels, &[MINE], &[&[IN_SO, OF_DOUBLES]]);
    spelt_out.accept();
    assert_eq!(table(&spelt_out), [row(IN_SO, MINE)]);

    let kernels = format!("{NAMED_APART}\nother = {{ replaces = 'net', original = 'fill' }}");
    let shared = package(&kernels, &[MINE, "other"], &[&[IN_SO]]);
    assert_eq!(shared.codes(ACCEPT), ["error[conflicting-keys]"]);
}

#[test]
fn original_needs_replaces_and_is_not_for_a_family() {
    for (keys, code) in [
        ("original = 'fill'", "error[missing-key]"),
        (
            "original = 'fill', replaces = 'net', symbols = ['mine']",
            "error[conflicting-keys]",
        ),
    ] {
        let package = package(&format!("mine = {{ {keys} }}"), &[MINE], &[&[IN_SO]]);
        assert_eq!(package.codes(ACCEPT), [code]);
    }
}

/// A package whose one release has `lib::fill` only as cubins, with these layouts.
fn with_cubins(kernels: &str, layouts: &[&[(u16, u16)]]) -> Package {
    let package = package(kernels, &[MINE], &[]);
    let mut fatbin = Fatbin::new();
    for (sm, params) in (80..).zip(layouts) {
        fatbin = fatbin.cubin(sm.into(), &cubin(sm, &[(IN_DLL, params, b"code")]));
    }
    package.write("vendor/0", dll(&[&fatbin.build()]));
    package
}

fn errors(package: &Package) -> Vec<String> {
    let mut codes = package.codes(ACCEPT);
    codes.retain(|code| !code.starts_with("warning"));
    codes
}

#[test]
fn a_kernel_with_no_ptx_is_replaced_by_the_layout_of_its_cubins() {
    let package = with_cubins(NAMED_APART, &[&[(0, 8), (8, 8)], &[(0, 8), (8, 8)]]);
    package.accept();
    assert!(package.run(Operation::Audit).passed());
    let record = &package.run(Operation::Build).record;
    let [original] = &record.kernels[0].originals[..] else {
        panic!("{record:?}");
    };
    assert_eq!((&*original.symbol, original.ptx_size), (IN_DLL, 0));

    let narrower = with_cubins(NAMED_APART, &[&[(0, 8), (8, 4)]]);
    assert_eq!(errors(&narrower), ["error[ptx-layout]"]);
}

#[test]
fn offsets_that_vary_with_the_gpu_are_an_error_that_can_be_waived() {
    let (packed, moved) = ([(0, 8), (8, 8)], [(48, 8), (56, 8)]);
    for layouts in [&[&moved[..]][..], &[&packed, &moved]] {
        assert_eq!(
            errors(&with_cubins(NAMED_APART, layouts)),
            ["error[ptx-offsets]"]
        );
        let kernels = NAMED_APART.replace(" }", ", allow = ['ptx-offsets'] }");
        let waived = with_cubins(&kernels, layouts);
        assert_eq!(errors(&waived), ["waived[ptx-offsets]"]);
        assert_eq!(
            waived.run(Operation::Build).record.kernels[0]
                .originals
                .len(),
            1
        );
    }
}

const LAYER: &str = r#"
registry_runtime::kernel_registry!();

fn main() -> registry_runtime::Result<()> {
    let device = registry_runtime::Device::dry_run("gfx1100")?;
    let args = Vec::from_iter(std::env::args().skip(1));
    for pair in args.chunks(2) {
        let module = std::fs::read(&pair[1]).unwrap();
        let Some(kernel) = REGISTRY.find_replacement(&pair[0], &module) else {
            println!("none");
            continue;
        };
        let function = kernel.load(&device)?;
        println!("{} {}", function.symbol(), function.phase("{}_prep")?.symbol());
    }
    Ok(())
}"#;

#[test]
fn a_program_finds_a_replacement_and_its_phase_by_each_releases_own_symbol() {
    // `mine_prep(float*, size_t)`; `tile<1>(float*, size_t)` and its phase; and that in a DLL.
    let prep = "_Z9mine_prepPfm";
    let [member, its_prep] = ["_Z4tileILi1EEvPfm", "_Z9tile_prepILi1EEvPfm"];
    let member_in_dll = "_Z4tileILi1EEvPfy";
    let kernels = "mine = { replaces = 'net', original = 'lib::fill', phases = ['{}_prep'] }\n\
                   tile = { replaces = 'net', symbols = ['tile*'], phases = ['{}_prep'] }";
    let package = package(kernels, &[MINE, prep, member, its_prep], &[]);
    let text = ptx(&[(IN_DLL, TWO_WORDS), (member_in_dll, TWO_WORDS)]);
    let with_ptx = Fatbin::new().ptx(90, &text, Compression::Zstd);
    package.write("vendor/dll", with_ptx.build());
    let code = cubin(90, &[(IN_SO, &[(0, 8), (8, 8)], b"code")]);
    package.write("vendor/so", Fatbin::new().cubin(90, &code).build());
    package.write("src/main.rs", LAYER);
    package.accept();

    let cases = [
        ([IN_DLL, "vendor/dll"], format!("{MINE} {prep}")),
        ([IN_SO, "vendor/so"], format!("{MINE} {prep}")),
        (
            [member_in_dll, "vendor/dll"],
            format!("{member} {its_prep}"),
        ),
        ([IN_SO, "vendor/dll"], "none".to_owned()),
        ([MINE, "vendor/so"], "none".to_owned()),
    ];
    let args = cases.iter().flat_map(|(args, _)| args);
    let printed = stdout_of(package.cargo("run").arg("--").args(args));
    assert_eq!(Vec::from_iter(printed.lines()), cases.map(|(_, it)| it));
}
