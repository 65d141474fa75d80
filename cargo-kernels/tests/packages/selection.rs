//! The `selection` digests. Users' locks hold them, so the text that is hashed must never change.

use registry_audit::manifest;
use test_builders::{CodeObject, Kernel};
use test_support::ScratchCrate;

use crate::kernels;

const EVERY_KEY: &str = r#"[package.metadata.kernel-registry]
objects = ["a/*", "b.hsaco"]
targets = ["gfx1100"]
generate = ["ops::*"]
structs = ["Scene"]
variants = { slow = ["s/*"], fast = { objects = ["f/*"], targets = ["gfx942"] } }
sources.own = { files = ["*.hip"], flags = ["-O1"], variant = "exact", prebuilt = "pre" }
sources.more = { files = ["*.cu"] }
libraries.net = { paths = ["net.dll"] }

[package.metadata.kernel-registry.kernels]
plain = { args = ["n: u32"], doc = "Chooses no code.", allow = ["arg-type"] }
tile = { symbol = "matmul", triton = true, objects = [], targets = [] }

[package.metadata.kernel-registry.kernels.fill]
symbols = ["fill<*", "clear"]
objects = ["own/*"]
targets = ["gfx90a:xnack-", "gfx1201"]
phases = ["{}_prep"]
optional-phases = ["{}_post*"]
skip-args = ["pad"]
replaces = "net"
allow = ["triton"]
embed = false
"#;

/// 64-bit FNV-1a, as its specification gives it.
fn fnv1a(text: &str) -> String {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for byte in text.bytes() {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    }
    format!("{hash:016x}")
}

/// The digest of `KEY=VALUE|KEY=VALUE`, where each key and each value is hashed with a NUL after it.
fn digest_of(pairs: &str) -> String {
    fnv1a(&(pairs.replace(['=', '|'], "\0") + "\0"))
}

#[test]
fn each_is_the_hash_of_the_keys_that_choose_code() {
    assert_eq!(fnv1a("foobar"), "85944171f73967e8", "the specification's");
    let mut mistakes = Vec::new();
    let manifest = manifest::read(EVERY_KEY, &mut mistakes).unwrap().unwrap();
    assert!(mistakes.is_empty(), "{mistakes:#?}");

    let table = "objects=a/*|objects=b.hsaco|generate=ops::*|\
                 variants=fast|objects=f/*|variants=slow|objects=s/*|\
                 sources=more|sources=own|variant=exact|prebuilt=pre";
    assert_eq!(manifest.selection().to_string(), digest_of(table));

    let fill = "symbols=fill<*|symbols=clear|own objects=true|objects=own/*|\
                own targets=true|targets=gfx90a:xnack-|targets=gfx1201|\
                phases={}_prep|optional-phases={}_post*|skip-args=pad|replaces=net|\
                allow triton=true";
    let tile = "symbol=matmul|own objects=true|own targets=true|triton=true";
    for (name, pairs) in [("fill", fill), ("plain", "symbol=plain"), ("tile", tile)] {
        let selection = manifest.kernel(name).unwrap().selection().unwrap();
        assert_eq!(selection.to_string(), digest_of(pairs), "{name}");
    }
}

#[test]
fn the_lock_has_them() {
    let metadata = "[package.metadata.kernel-registry]\nobjects = ['k']\nkernels.nothing = {}\n";
    let scratch = ScratchCrate::new("selection", metadata);
    let object = CodeObject::new("gfx1100").kernel(Kernel::new("nothing"));
    scratch.write("k", object.build());
    kernels(scratch.root(), &["accept"], 0);

    let lock: toml::Table = scratch.read("kernels.lock").parse().unwrap();
    assert_eq!(lock["selection"], digest_of("objects=k").into());
    let kernel = &lock["kernels"]["nothing"];
    assert_eq!(kernel["selection"], digest_of("symbol=nothing").into());
}
