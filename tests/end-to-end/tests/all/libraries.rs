//! Vendor libraries: their releases, pins and hash lists.

use insta::assert_snapshot;
use registry_model::types::Outcome;
use test_builders::{Kernel, ptx};
use test_operations::Operation;

use crate::package::{OBJECTS, Package, vendor_dll};

const PARAMS: &[&str] = &[".u64", ".u16"];
const NONE: [&str; 0] = [];

/// `enc` replaces a kernel of `vendor/1/net.dll`, whose table also has `keys`.
fn package(keys: &str) -> Package {
    let library = format!("{OBJECTS}\nlibraries.net = {{ paths = [\"vendor/*/net.dll\"]{keys} }}");
    let package = Package::new(&library, r#"enc = { replaces = "net" }"#);
    // The segment is rounded up to 12 bytes, and a Rust struct would have 16; the PTX has 10.
    package.object("gfx1100", [Kernel::new("enc").pointer().value(2)]);
    package.write("vendor/1/net.dll", release(1));
    package
}

fn release(number: u32) -> Vec<u8> {
    vendor_dll(0, &[("enc", PARAMS), (&format!("new_in_{number}"), &[])])
}

fn releases_in_table(package: &Package) -> usize {
    let report = package.run(Operation::Build);
    assert!(report.passed(), "{report}");
    report.record.kernels[0].originals.len()
}

/// FNV-1a 64, from its specification, of the PTX of `release(1)`.
fn ptx_hash() -> u64 {
    let text = ptx(&[("enc", PARAMS), ("new_in_1", &[])]);
    text.bytes().fold(0xcbf29ce484222325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100000001b3)
    })
}

#[test]
fn pinned_bytes_may_move_within_the_file() {
    let package = package("");
    package.accept();
    package.write(
        "vendor/1/net.dll",
        vendor_dll(4096, &[("enc", PARAMS), ("new_in_1", &[])]),
    );
    assert_eq!(package.codes(Operation::Build), NONE);
    assert_eq!(package.codes(Operation::Audit), NONE);
}

#[test]
fn a_build_reads_only_the_pinned_range_and_an_audit_reads_all() {
    let package = package("");
    package.accept();
    let mut dll = release(1);
    let unrelated = dll
        .windows(4)
        .position(|bytes| bytes == [0x50, 0xed, 0x55, 0xba])
        .unwrap();
    dll[unrelated + 16 + 16..][..4].fill(0xff);
    package.write("vendor/1/net.dll", dll);
    assert_eq!(package.codes(Operation::Build), NONE);
    assert_eq!(package.codes(Operation::Audit), ["error[invalid-binary]"]);
}

#[test]
fn an_unpinned_release_of_an_optional_library_never_enters_the_table() {
    let package = package(", optional = true");
    package.accept();
    package.write("vendor/2/net.dll", release(2));
    assert_eq!(
        package.codes(Operation::Build),
        ["warning[unpinned-release]"]
    );
    assert_eq!(package.codes(Operation::Audit), ["error[unpinned-release]"]);
    assert_eq!(releases_in_table(&package), 1);
    package.accept();
    assert_eq!(releases_in_table(&package), 2);
}

#[test]
fn accept_keeps_releases_that_it_cannot_see_unless_told_to_prune() {
    let package = package(", optional = true");
    package.write("vendor/2/net.dll", release(2));
    package.accept();
    package.remove("vendor/1/net.dll");
    package.accept();
    assert_eq!(releases_in_table(&package), 2);
    assert!(package.run(Operation::Accept { prune: true }).passed());
    assert_eq!(releases_in_table(&package), 1);

    package.remove("vendor/2/net.dll");
    assert_eq!(
        package.codes(Operation::Accept { prune: true }),
        ["error[missing-original]"]
    );
    assert_eq!(releases_in_table(&package), 1);
}

#[test]
fn with_the_library_absent_a_changed_layout_is_still_refused() {
    let package = package(", optional = true");
    package.accept();
    package.remove("vendor/1/net.dll");
    package.object("gfx1100", [Kernel::new("enc").pointer().value(4)]);
    assert!(package.refusal().starts_with("error[ptx-layout]"));
}

#[test]
fn a_required_library_must_be_there() {
    let package = package("");
    package.accept();
    package.remove("vendor/1/net.dll");
    assert_eq!(package.codes(Operation::Build), ["error[missing-file]"]);
    assert_eq!(package.codes(Operation::Docs), NONE);
}

#[test]
fn releases_that_disagree_or_lack_the_kernel() {
    let package = package("");
    package.write(
        "vendor/2/net.dll",
        vendor_dll(0, &[("enc", &[".u64", ".u32"])]),
    );
    package.write("vendor/3/net.dll", vendor_dll(0, &[("dec", PARAMS)]));
    package.write("vendor/4/net.dll", "");
    assert_snapshot!(package.refusal());
}

#[test]
fn a_hash_list_must_agree_however_it_is_saved() {
    let package = package(r#", ptx-hashes = ["d4r-kernels.txt"]"#);
    let hash = ptx_hash();
    for list in [
        format!("enc {hash:016x}\n"),
        format!("\u{feff}# ours\r\nenc 1\r\nenc\t0x{hash:016X} # 1.0\r\n"),
    ] {
        package.write(
            "d4r-kernels.txt",
            list.replace("enc 1", "enc 0000000000000001"),
        );
        package.accept();
    }
    package.write("d4r-kernels.txt", "enc 0000000000000001\n");
    assert!(
        package
            .refusal()
            .contains(&format!("add the line `enc {hash:016x}`"))
    );
    package.write("d4r-kernels.txt", "\nenc xyz\n");
    assert_snapshot!(package.refusal());
}

#[test]
fn a_kernel_that_a_hash_list_lacks_in_two_releases_is_one_finding() {
    let package = package(r#", ptx-hashes = ["hashes.txt"]"#);
    package.write("vendor/2/net.dll", release(2));
    package.write("hashes.txt", "");
    let report = package.run(Operation::Accept { prune: false });
    let [finding] = report.findings() else {
        panic!("{report}");
    };
    let (_, lines) = finding.fix.split_once("add the lines\n").unwrap();
    package.write("hashes.txt", lines.replace('`', ""));
    package.accept();
}

#[test]
fn no_ptx_text_and_no_path_of_this_machine_reaches_the_lock() {
    let package = package("");
    let root = package.root().display().to_string();
    package.write(
        "Cargo.toml",
        package
            .read("Cargo.toml")
            .replace("[\"", &format!("[\"{root}/")),
    );
    package.accept();
    let lock = package.read("kernels.lock");
    assert!(
        !lock.contains(&root) && !lock.contains(".param") && !lock.contains("new_in_1"),
        "{lock}"
    );
    assert_eq!(package.codes(Operation::Build), NONE);
}

#[test]
fn the_ptx_of_each_member_refutes_a_type_but_confirms_none() {
    let library = format!("{OBJECTS}\nlibraries.net = {{ paths = [\"net.dll\"] }}");
    let family = r#"m = { replaces = "net", symbols = ["m_*"], args = ["a: f32"] }"#;
    let package = Package::new(&library, family);
    let members = ["m_a", "m_b"].map(|symbol| Kernel::new(symbol).value(4));
    package.object("gfx1100", members);
    for (of_b, outcome) in [(".f32", Outcome::NotChecked), (".u32", Outcome::Wrong)] {
        package.write(
            "net.dll",
            vendor_dll(0, &[("m_a", &[".f32"]), ("m_b", &[of_b])]),
        );
        let report = package.run(Operation::Accept { prune: true });
        assert_eq!(report.verdicts[0][0].outcome(), outcome, "{report}");
    }
}

#[test]
fn a_replacement_must_take_what_callers_send_whatever_is_declared() {
    let library = format!("{OBJECTS}\nlibraries.net = {{ paths = [\"net.dll\"] }}");
    let accept = |keys: &str, in_ptx: &str| {
        let package = Package::new(&library, &format!(r#"k = {{ replaces = "net"{keys} }}"#));
        package.object("gfx1100", [crate::evidence::taking(Some("int"))]);
        package.write("net.dll", vendor_dll(0, &[("k", &[in_ptx])]));
        package.codes(Operation::Accept { prune: false })
    };
    for keys in ["", r#", args = ["a: [u8; 4]"]"#] {
        assert_eq!(accept(keys, ".f32"), ["error[ptx-use]"]);
        assert_eq!(accept(keys, ".u32"), NONE);
    }
    assert_eq!(
        accept(r#", allow = ["ptx-use"]"#, ".f32"),
        ["waived[ptx-use]"]
    );
}
