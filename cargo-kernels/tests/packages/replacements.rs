//! What the commands say of kernels that replace a library's.

use serde_json::{Value, json};
use test_builders::{CodeObject, Compression, Fatbin, Kernel, dll, ptx};
use test_support::ScratchCrate;

use crate::kernels;

/// `void net::fill<1>(int, float*)`, its next instance, and the first with its parameters swapped.
const FIRST: &str = "_ZN3net4fillILi1EEEviPf";
const SECOND: &str = "_ZN3net4fillILi2EEEviPf";
const SWAPPED: &str = "_ZN3net4fillILi1EEEvPfi";

/// A package whose family replaces `net::fill`, with two releases that each have both instances.
fn shim(name: &str, pattern: &str) -> ScratchCrate {
    let metadata = format!(
        "[package.metadata.kernel-registry]\nobjects = ['native']\n\
         libraries.net = {{ paths = ['vendor/*.dll'], optional = true }}\n\
         kernels.fill = {{ symbols = ['{pattern}'], replaces = 'net' }}\n"
    );
    let scratch = ScratchCrate::new(name, &metadata);
    for release in [1, 2] {
        write_release(&scratch, release);
    }
    scratch
}

fn write_release(scratch: &ScratchCrate, release: u32) {
    let params = &[".u32", ".u64"][..];
    let text = ptx(&[(FIRST, params), (SECOND, params)]);
    let fatbin = Fatbin::new().ptx(80 + release, &text, Compression::Zstd);
    scratch.write(&format!("vendor/{release}.dll"), dll(&[&fatbin.build()]));
}

fn write_native(scratch: &ScratchCrate, symbols: &[&str]) {
    let kernels = symbols.iter().map(|&symbol| match symbol {
        SWAPPED => Kernel::new(symbol).pointer().value(4),
        _ => Kernel::new(symbol).value(4).pointer(),
    });
    let object = CodeObject::new("gfx1100").kernels(kernels);
    scratch.write("native", object.build());
}

fn replaced_symbols(scratch: &ScratchCrate) -> Vec<Value> {
    let audit = kernels(scratch.root(), &["audit", "--format", "json"], 0);
    let audit: Value = serde_json::from_str(&audit.stdout).unwrap();
    let releases = audit["kernels"][0]["releases"].as_array().unwrap();
    releases.iter().map(|it| it["symbols"].clone()).collect()
}

#[test]
fn a_new_member_is_not_said_to_be_replaced_in_a_release_that_was_absent() {
    let scratch = shim("shim-absent-release", "net::fill<*");
    write_native(&scratch, &[FIRST]);
    kernels(scratch.root(), &["accept"], 0);
    scratch.remove("vendor/1.dll");
    write_native(&scratch, &[FIRST, SECOND]);

    let warning = kernels(scratch.root(), &["accept"], 0).stderr;
    assert!(warning.contains("will not be replaced in vendor/1.dll"));
    assert!(warning.contains("net::fill<2>"), "{warning}");
    let both = json!([FIRST, SECOND]);
    assert_eq!(replaced_symbols(&scratch), [json!([FIRST]), both.clone()]);
    let audit = kernels(scratch.root(), &["audit"], 0).stdout;
    assert_eq!(audit.matches("only 1 of the 2").count(), 1, "{audit}");

    write_release(&scratch, 1);
    kernels(scratch.root(), &["accept"], 0);
    assert_eq!(replaced_symbols(&scratch), [both.clone(), both]);
}

#[test]
fn a_replacement_with_other_parameters_is_shown_beside_its_namesakes() {
    for symbols in [&[SWAPPED][..], &[SWAPPED, SECOND]] {
        let scratch = shim("shim-namesakes", "net::fill<1>*");
        let manifest = scratch.read("Cargo.toml");
        let other = "kernels.other = { symbol = 'fill<2>', replaces = 'net' }\nkernels.fill";
        if symbols.len() > 1 {
            scratch.write("Cargo.toml", manifest.replace("kernels.fill", other));
        }
        write_native(&scratch, symbols);
        let error = kernels(scratch.root(), &["accept"], 1).stderr;
        for part in ["fill<1>(float*, int)", "fill<1>(int, float*)"] {
            assert!(error.contains(part), "{error}");
        }
    }
}

#[test]
fn a_templates_name_stands_for_its_instances() {
    let scratch = shim("shim-template", "net::fill");
    write_native(&scratch, &[FIRST, SECOND]);
    kernels(scratch.root(), &["accept"], 0);
    let both = json!([FIRST, SECOND]);
    assert_eq!(replaced_symbols(&scratch), [both.clone(), both]);
}

#[test]
fn diff_can_be_asked_about_one_kernel() {
    let scratch = shim("shim-diff", "net::fill<*");
    let diff = |pattern, status| {
        let args = ["diff", "vendor/1.dll", "vendor/2.dll", "--kernel", pattern];
        kernels(scratch.root(), &args, status)
    };
    let text = diff("net::fill<2>", 1).stdout;
    assert!(text.contains("fill<2>") && !text.contains("fill<1>"));
    assert!(diff("fil", 2).stderr.contains("no kernel of either side"));
}
