//! Files that are missing or wrong, vendor libraries among them.

use super::case::Step::{self, AddKey, AddToKernel, Do, Remove, Replace, Run, Write};
use super::case::{Case, Seen, case, kernel};
use crate::package::{Package, vendor_dll};
use test_builders::{CodeObject, Kernel};
use test_operations::Operation;

pub const LIBRARY: Step = AddKey("libraries.net.paths = ['vendor/*']");
pub const REPLACES: Step = AddToKernel("replaces = 'net'");
pub const VENDOR_DLL: Step = Do(|package| release(package, 1, "k", &[".u32", ".u64"]));
pub const ACCEPTED: Step = Run("cargo kernels accept");
pub const RIGHT_OBJECT: Step = Do(|package| package.object("gfx1100", [kernel("k")]));
pub const OBJECT: &str = "kernels/gfx1100.hsaco";

const HASHES: Step = AddKey("libraries.net.ptx-hashes = ['hashes.txt']");

fn release(package: &Package, number: u32, symbol: &str, params: &[&str]) {
    let new = format!("new_in_{number}");
    let dll = vendor_dll(0, &[(symbol, params), (&new, &[])]);
    package.write(&format!("vendor/{number}.dll"), dll);
}

pub fn cases() -> Vec<Case> {
    let tables = [objects(), libraries(), hash_lists()];
    tables.into_iter().flatten().collect()
}

fn objects() -> Vec<Case> {
    let absent = [
        Replace("= true", "= false"),
        Do(|package| package.object("gfx90a", [kernel("k")])),
        ACCEPTED,
        Remove(OBJECT),
    ];
    let cut = Do(|package| {
        let object = CodeObject::new("gfx1100").kernel(kernel("k")).build();
        package.write(OBJECT, &object[..300]);
    });
    vec![
        case("missing-file", &[Replace("kernels/*.hsaco", "kernels")])
            .way("name its files", &[Replace("\"kernels\"", "'{0}'")]),
        case("missing-file", &[Replace("kernels/*", "other/*")])
            .way("correct it", &[Replace("other/*", "kernels/*")])
            .way(
                "put the file there",
                &[Do(|package| {
                    package.object_at("other/k.hsaco", "gfx1100", [kernel("k")]);
                })],
            ),
        case("missing-file", &absent)
            .way("put it back", &[RIGHT_OBJECT])
            .way("drop its pin", &[Run("{0}")]),
        case("invalid-binary", &[cut]).way("build it again", &[RIGHT_OBJECT]),
    ]
}

fn libraries() -> Vec<Case> {
    let other_params = Do(|package| release(package, 2, "k", &[".u64"]));
    let other_name = Do(|package| release(package, 1, "original", &[".u32", ".u64"]));
    let aligned = Do(|package| release(package, 1, "k", &[".u32", ".align 64 .b8 [8]"]));
    let optional = AddKey("libraries.net.optional = true");
    vec![
        case("missing-file", &[AddKey("libraries.net.env = 'NET_DLL'")])
            .way("or add", &[AddKey("libraries.net.{1}")]),
        case("missing-original", &[LIBRARY, REPLACES, optional])
            .way("put a release at `paths`", &[VENDOR_DLL, Run("{2}")]),
        case("missing-original", &[LIBRARY, REPLACES, other_name]).way(
            "the original's name",
            &[AddToKernel("original = 'original'")],
        ),
        case("ptx-layout", &[LIBRARY, REPLACES, other_params]).way(
            "the same parameters",
            &[Do(|package| {
                package.object("gfx1100", [Kernel::new("k").pointer()]);
            })],
        ),
        case(
            "ptx-layout",
            &[LIBRARY, REPLACES, VENDOR_DLL, ACCEPTED, other_params],
        )
        .way("leave a release out", &[Remove("vendor/2.dll"), Run("{0}")])
        .way(
            "leave a release out",
            &[
                Remove("vendor/1.dll"),
                Do(|package| package.object("gfx1100", [Kernel::new("k").pointer()])),
                Run("{0}"),
            ],
        ),
        case("ptx-offsets", &[LIBRARY, REPLACES, aligned])
            .way("if you launch it only", &[AddToKernel("{1}")]),
        case(
            "unpinned-release",
            &[
                LIBRARY,
                REPLACES,
                VENDOR_DLL,
                ACCEPTED,
                Do(|package| release(package, 2, "k", &[".u32", ".u64"])),
            ],
        )
        .seen(Seen::By(Operation::Audit))
        .way("then run", &[Run("{0}")]),
    ]
}

fn hash_lists() -> Vec<Case> {
    let with_list = |code, list| case(code, &[LIBRARY, REPLACES, VENDOR_DLL, HASHES, list]);
    let add_the_line = [
        Write("hashes.txt", "k 1\n"),
        Step::Then("unlisted-ptx"),
        Write("hashes.txt", "k 1\n{0}\n"),
    ];
    let not_text = Do(|package| package.write("hashes.txt", [0xff]));
    vec![
        with_list("unlisted-ptx", Write("hashes.txt", ""))
            .way("add the line", &[Write("hashes.txt", "{0}")]),
        with_list("invalid-hash-list", Write("hashes.txt", "k xyz"))
            .way("up to 16 hex digits", &add_the_line),
        with_list("unreadable-file", not_text).way("whole, and readable", &add_the_line),
    ]
}
