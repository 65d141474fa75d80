//! Mistakes in the manifest itself.

use super::case::Step::{self, AddKey, AddToKernel, Do, Replace, Run, Then};
use super::case::{Case, Seen, case, kernel};
use super::files::{LIBRARY, REPLACES, VENDOR_DLL};
use crate::package::OBJECTS;

pub const SAFE: Step = AddToKernel("unsafe-assume-safe = true");
pub const LAUNCH: Step = AddToKernel(LAUNCH_KEY);
pub const SLICE: Step = AddToKernel(r#"args = ["n: u32", "y: &mut [f32; n]"]"#);
const LAUNCH_KEY: &str = r#"launch = { threads = ["n"], block = [256] }"#;
const POINTER: Step = AddToKernel(r#"args = ["n: u32", "y: *mut f32"]"#);

/// What makes a safe kernel an unsafe one, once `unsafe-assume-safe` is gone.
const NO_LAUNCH: Step = Replace("k.launch =", "# ");
const NO_SLICE: Step = Replace("&mut [f32; n]", "*mut f32");

pub fn cases() -> Vec<Case> {
    let tables = [keys(), values(), safe_launches()];
    tables.into_iter().flatten().collect()
}

fn keys() -> Vec<Case> {
    let both = [AddToKernel("symbol = 'k'"), AddToKernel("symbols = ['k']")];
    let excluded = [
        Replace("[package]", "[package]\nexclude = ['kernels']"),
        Run("cargo kernels accept"),
    ];
    vec![
        case("unknown-key", &[AddKey("lokc = true")])
            .way("did you mean", &[Replace("lokc", "{0}")]),
        case("unknown-key", &[AddKey("allow = []")])
            .way("remove it", &[Replace("allow = []", "")])
            .way(
                "move it",
                &[Replace("allow = []", ""), AddToKernel("allow = []")],
            ),
        case("conflicting-keys", &both)
            .way("keep `symbol`", &[Replace("k.{1} = ['k']", "")])
            .way("or `symbols`", &[Replace("k.{0} = 'k'", "")]),
        case(
            "conflicting-keys",
            &[
                Replace("k.embed", "registry.embed"),
                Do(|package| package.object("gfx1100", [kernel("registry")])),
            ],
        )
        .way(
            "choose another key",
            &[Replace("registry.embed", "k.embed"), AddToKernel("{0}")],
        ),
        case(
            "conflicting-keys",
            &[AddKey("lock = false"), Replace("= true", "= false")],
        )
        .way("remove `lock = false`", &[Replace("{0}", ""), Run("{1}")]),
        case(
            "missing-key",
            &[
                AddKey("libraries.net.optional = true"),
                REPLACES,
                VENDOR_DLL,
            ],
        )
        .way(
            "add `paths`",
            &[AddKey("libraries.net.{0} = ['vendor/1.dll']")],
        ),
        case("missing-key", &[AddKey("libraries.net.optional = true")])
            .way("or `env`", &[AddKey("libraries.net.{1} = 'NET_DLL'")]),
        case(
            "packaged-library",
            &[
                LIBRARY,
                REPLACES,
                VENDOR_DLL,
                AddKey("libraries.net.optional = true"),
                Run("cargo kernels accept"),
            ],
        )
        .seen(Seen::WhenPackaged)
        .way(
            "list it in",
            &[Replace("[package]", "[package]\n{0} = ['vendor']")],
        )
        .way("yours to publish", &[Replace("libraries.net.{2}", "")]),
        case("not-packaged", &excluded)
            .seen(Seen::WhenPackaged)
            .way("and `exclude`", &[Replace("{1} = ['kernels']", "")])
            .way(
                "list them in `include`",
                &[Replace("exclude = [", "{2} = ['src', '*.*', ")],
            )
            .way("`embed = false`", &[Replace("embed = true", "{4}")]),
        case(
            "not-packaged",
            &[
                LIBRARY,
                REPLACES,
                VENDOR_DLL,
                Replace("[package]", "[package]\nexclude = ['vendor']"),
                Run("cargo kernels accept"),
            ],
        )
        .seen(Seen::WhenPackaged)
        .way("`optional` library", &[AddKey("libraries.net.{3} = true")]),
    ]
}

fn values() -> Vec<Case> {
    let invalid = |setup: &[Step]| case("invalid-value", setup);
    vec![
        invalid(&[Replace(OBJECTS, "objects = 'kernels/*'")]).way(
            "write a list",
            &[Replace("'kernels/*'", "{0}'kernels/*'{1}")],
        ),
        invalid(&[AddKey("targets = ['gfx1l00']")]).way("did you mean", &[Replace("{0}", "{1}")]),
        invalid(&[
            Replace("k.embed", "my-k.embed"),
            Do(|package| package.object("gfx1100", [kernel("my-k")])),
        ])
        .way(
            "choose another key",
            &[Replace("my-k.embed", "k.embed"), AddToKernel("{0}")],
        ),
        invalid(&[REPLACES, VENDOR_DLL]).way(
            "with its `paths`",
            &[Replace("[package]", "{0}\n{1} = ['vendor/*']\n[package]")],
        ),
        invalid(&[AddToKernel("allow = ['arg-size']")])
            .way("remove it", &[Replace("'arg-size'", "")]),
        invalid(&[AddToKernel("skip-args = ['x']")]).way("remove it", &[Replace("'x'", "")]),
        invalid(&[POINTER, Replace("y:", "n:")]).way("rename one", &[Replace("n: *", "y: *")]),
        invalid(&[POINTER, Replace("n: u32", "u32")])
            .way("`name: Type`", &[Replace("\"u32", "\"n: u32")]),
        invalid(&[POINTER, Replace("*mut f32", "*f32")])
            .way("`*const T`", &[Replace("*f32", "{0}")])
            .way("`*mut T`", &[Replace("*f32", "{1}")]),
        invalid(&[POINTER, Replace("*mut f32", "usize")]).way(
            "on the GPU is",
            &[
                Replace("{0}", "{2}"),
                Do(|package| package.object("gfx1100", [kernel_of_two_values()])),
            ],
        ),
        invalid(&[POINTER, Replace("*mut f32", "&[f32]")])
            .way("without one", &[Replace("&[f32]", "{1}")]),
        invalid(&[SAFE, LAUNCH, SLICE, Replace("&mut [f32; n]", "&[f32]")])
            .way("states its length", &[Replace("&[f32]", "{0}")]),
        invalid(&[SAFE, LAUNCH, SLICE, Replace("f32; n]", "f32; m]")])
            .way("did you mean `n`?", &[Replace("f32; m]", "f32; n * 2]")]),
        invalid(&[
            SAFE,
            AddToKernel(r#"args = ["width: u32", "height: u32"]"#),
            AddToKernel("launch = { threads = [], block = [] }"),
            Do(|package| {
                let kernel = test_builders::Kernel::new("k").value(4).value(4);
                package.object("gfx1100", [kernel]);
            }),
        ])
        .way(
            "write it like",
            &[Replace("{ threads = [], block = [] }", "{0}")],
        ),
    ]
}

fn kernel_of_two_values() -> test_builders::Kernel {
    test_builders::Kernel::new("k").value(4).value(8)
}

fn safe_launches() -> Vec<Case> {
    let family = AddToKernel("symbols = ['k*']");
    vec![
        case("missing-key", &[SAFE, SLICE]).way("add its geometry", &[AddToKernel("{0}")]),
        case(
            "missing-key",
            &[SAFE, AddToKernel("launch = { threads = [1], block = [1] }")],
        )
        .way("declare them", &[AddToKernel("{0}")]),
        case("missing-key", &[SLICE, LAUNCH]).way("add `unsafe-assume-safe", &[AddToKernel("{0}")]),
        case("missing-key", &[SLICE])
            .way("declare `*const T`", &[Replace("&mut [f32; n]", "{2}")])
            .way("or `*mut T`", &[Replace("&mut [f32; n]", "{3}")]),
        case("missing-key", &[POINTER, LAUNCH]).way("remove `launch`", &[NO_LAUNCH]),
        case("conflicting-keys", &[SAFE, LAUNCH, POINTER])
            .way("`&[f32; n]`", &[Replace("*mut f32", "{0}")])
            .way("`&mut [f32; n]`", &[Replace("*mut f32", "{1}")]),
        case(
            "conflicting-keys",
            &[SAFE, LAUNCH, SLICE, Replace("[f32;", "[*mut f32;")],
        )
        .way("must be plain data", &[Replace("[*mut f32;", "[u64;")]),
        case("conflicting-keys", &[SAFE, LAUNCH, SLICE, family])
            .way("by itself", &[Replace("symbols = ['k*']", "symbol = 'k'")])
            .way(
                "or remove",
                &[
                    Replace("k.{0} = true", ""),
                    Then("missing-key"),
                    NO_SLICE,
                    Then("missing-key"),
                    NO_LAUNCH,
                ],
            ),
    ]
}
