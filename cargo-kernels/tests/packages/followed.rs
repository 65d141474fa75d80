//! `diff`, `accept` and upgrades follow a kernel whose symbol or whose PTX's target changes.

use serde_json::Value;
use test_builders::{CodeObject, Compression, Fatbin, Kernel, cubin, ptx};
use test_support::{ScratchCrate, corpus};

use crate::add::new_crate;
use crate::add_trees::{add, kernel, keys, library, object, strings, table};
use crate::kernels;

/// `widen(float*)`, `widen(float*, int)` and `widen(double*)`.
const NARROW: &str = "_Z5widenPf";
const WIDE: &str = "_Z5widenPfi";
const OF_DOUBLES: &str = "_Z5widenPd";

fn fatbin(sm: u32, kernels: &[(&str, &[&str])]) -> Vec<u8> {
    let text = ptx(kernels);
    Fatbin::new().ptx(sm, &text, Compression::Zstd).build()
}

/// The kind and the kernel of each change from `old` to `new`.
fn changes(old: &[u8], new: &[u8], flags: &[&str]) -> Vec<String> {
    let scratch = ScratchCrate::empty(&format!("followed-{}-{}", old.len(), new.len()));
    scratch.write("old", old);
    scratch.write("new", new);
    let args = [&["diff", "old", "new", "--format", "json"], flags].concat();
    let report: Value = serde_json::from_str(&kernels(scratch.root(), &args, 1).stdout).unwrap();
    assert_eq!(report["unread"].as_array().unwrap().len(), 0);
    let all = report["changes"].as_array().unwrap().iter();
    let words = all.map(|it| [&it["kind"], &it["name"]].map(|it| it.as_str().unwrap()));
    words.map(|words| words.join(" ")).collect()
}

#[test]
fn diff_pairs_kernels_by_their_names_and_ptx_across_targets() {
    let old = fatbin(90, &[(NARROW, &[".u64"])]);
    for (symbol, params) in [(WIDE, &[".u64", ".u32"][..]), (OF_DOUBLES, &[".u64"])] {
        let expected = [format!("signature-changed {symbol}")];
        let new = fatbin(90, &[(symbol, params)]);
        assert_eq!(changes(&old, &new, &[]), expected);
        assert_eq!(changes(&old, &new, &["--kernel", NARROW]), expected);
    }
    let [of_amd, wider] = [kernel(NARROW, 0), kernel(WIDE, 0).value(4)];
    assert_eq!(
        changes(&object("gfx942", [of_amd]), &object("gfx942", [wider]), &[]),
        [format!("signature-changed {WIDE}")]
    );

    let old = ptx(&[("same", &[]), ("tuned", &[])]);
    let (start, _) = old.rsplit_once("ret;").unwrap();
    let [old, new] = [(90, &old), (121, &format!("{start}exit; }}"))]
        .map(|(sm, text)| Fatbin::new().ptx(sm, text, Compression::None).build());
    let expected = [
        "target-changed same",
        "target-changed tuned",
        "code-changed tuned",
    ];
    assert_eq!(changes(&old, &new, &[]), expected);
}

#[test]
fn diff_compares_the_kernels_of_cubins() {
    let build = |size, code| {
        cubin(
            90,
            &[
                ("same", &[], b"x"),
                ("tuned", &[], code),
                ("wider", &[(0, size)], b"x"),
            ],
        )
    };
    let (old, new) = (build(4, b"old"), build(8, b"new code"));
    let expected = ["code-changed tuned", "signature-changed wider"];
    assert_eq!(changes(&old, &new, &[]), expected);
    let [old, new] = [old, new].map(|it| Fatbin::new().cubin(90, &it).build());
    assert_eq!(changes(&old, &new, &[]), expected);
}

#[test]
#[ignore = "needs the corpus"]
fn releases_of_nvjpeg_are_compared_in_few_lines() {
    let scratch = ScratchCrate::empty("followed-nvjpeg");
    let diff = |old, new| {
        let [old, new] = [old, new].map(|id| corpus(id).to_str().unwrap().to_owned());
        kernels(scratch.root(), &["diff", &old, &new], 1).stdout
    };
    assert!(diff("N2", "N3").lines().count() <= 300);
    let text = diff("N1", "N2");
    assert!(text.contains("was for sm_90, and is for sm_121") && !text.contains("target removed"));
    // One release for two platforms.
    let text = diff("N3", "N4");
    assert!(!text.contains(['+', '!']) && text.contains("symbol changed     47 kernels"));
}

#[test]
fn accept_says_once_that_a_new_release_keeps_a_kernel_of_its_own() {
    let metadata = "[package.metadata.kernel-registry]\nobjects = ['native']\n\
                    libraries.net.paths = ['vendor/*']\n\
                    kernels.keep.replaces = 'net'\nkernels.widen.replaces = 'net'\n";
    let scratch = ScratchCrate::new("followed-replacement", metadata);
    let own = ["keep", NARROW].map(|symbol| Kernel::new(symbol).pointer());
    scratch.write("native", CodeObject::new("gfx1100").kernels(own).build());
    let keep = ("keep", &[".u64"][..]);
    let accept = || kernels(scratch.root(), &["accept"], 0).stdout;
    scratch.write("vendor/1", fatbin(90, &[keep, (NARROW, &[".u64"])]));
    assert!(!accept().contains("replaced"));

    scratch.write("vendor/2", fatbin(90, &[keep, (WIDE, &[".u64", ".u32"])]));
    let text = accept();
    for part in [
        "no longer replaced widen(float*)",
        "signature changed",
        "widen(float*, int)",
    ] {
        assert!(text.contains(part), "{text}");
    }
    scratch.write("vendor/3", fatbin(90, &[keep]));
    let text = accept();
    assert!(
        text.contains("has no such kernel") && !text.contains("vendor/2"),
        "{text}"
    );
    assert!(!accept().contains("replaced"));
    kernels(scratch.root(), &["audit"], 0);

    scratch.remove("kernels.lock");
    assert_eq!(accept().matches("! not replaced").count(), 1);
}

#[test]
fn an_upgrade_keeps_the_entry_of_a_kernel_that_gains_a_parameter() {
    let elsewhere = ScratchCrate::empty("followed-elsewhere");
    let release = |kernel: Kernel| {
        elsewhere.write("libk.so", library(&[&[kernel]], 0));
        elsewhere.root().join("libk.so")
    };
    let scratch = new_crate("followed-upgrade");
    add(&scratch, &release(kernel(NARROW, 0)), &[], 0);
    let text = add(&scratch, &release(kernel(WIDE, 0).value(4)), &[], 0).stdout;
    assert!(
        text.contains("signature changed  widen") && !text.contains("removed"),
        "{text}"
    );
    assert_eq!(keys(&scratch), ["widen"]);
    assert_eq!(
        strings(&table(&scratch)["kernels"]["widen"]["args"]).len(),
        2
    );

    // An entry that was edited is the user's to mend.
    scratch.write(
        "Cargo.toml",
        scratch.read("Cargo.toml").replace("arg0:", "y:"),
    );
    let error = add(&scratch, &release(kernel(NARROW, 0)), &[], 1).stderr;
    assert!(
        error.contains("its signature changed") && error.contains(NARROW),
        "{error}"
    );
}

#[test]
fn a_family_loses_no_member_that_gains_a_parameter() {
    let metadata = "[package.metadata.kernel-registry]\nobjects = ['native']\n\
                    kernels.all.symbols = ['widen']\n";
    let scratch = ScratchCrate::new("followed-family", metadata);
    scratch.write("native", object("gfx942", [kernel(NARROW, 0)]));
    kernels(scratch.root(), &["accept"], 0);
    scratch.write("native", object("gfx942", [kernel(WIDE, 0).value(4)]));
    let text = kernels(scratch.root(), &["accept"], 0).stdout;
    assert!(
        text.contains("signature changed") && !text.contains("target"),
        "{text}"
    );
}

#[test]
fn the_audit_says_in_which_release_an_originals_uses_are_not_known() {
    let metadata = "[package.metadata.kernel-registry]\nobjects = ['native']\n\
                    libraries.net.paths = ['vendor/*']\nkernels.widen.replaces = 'net'\n";
    let scratch = ScratchCrate::new("followed-cubins", metadata);
    scratch.write("native", object("gfx942", [Kernel::new(NARROW).pointer()]));
    scratch.write("vendor/1", fatbin(90, &[(NARROW, &[".u64"])]));
    let code = cubin(90, &[(NARROW, &[(0, 8)], b"code")]);
    scratch.write("vendor/2", Fatbin::new().cubin(90, &code).build());
    kernels(scratch.root(), &["accept"], 0);
    let text = kernels(scratch.root(), &["audit"], 0).stdout;
    let (with_ptx, without) = text.split_once("vendor/2").unwrap();
    assert!(
        !with_ptx.contains("cubins") && without.contains("only as cubins"),
        "{text}"
    );
}
