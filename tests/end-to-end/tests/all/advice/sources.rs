//! Sources that cannot be compiled as they are listed, and prebuilt objects that are stale.

use test_operations::Operation;

use super::case::Step::{self, AddKey, AddToKernel, Remove, Replace, ReplaceIn, Run, Write};
use super::case::{Case, Seen, case};
use crate::package::OBJECTS;

pub const SOURCE: &str = "kernels/k.hip";

/// Has `k` compiled from [`SOURCE`], in place of the made-up object.
pub const FROM_SOURCE: Step = Replace(
    OBJECTS,
    "targets = ['gfx1100']\nsources.one.files = ['kernels/*.hip']",
);
pub const PLAIN: Step = Write(SOURCE, PLAIN_TEXT);
const PLAIN_TEXT: &str =
    "extern \"C\" __attribute__((global)) void k(float v, float* y) { *y = v; }\n";

const PREBUILT: Step = AddKey("sources.one.prebuilt = 'prebuilt'");
const BUILT: Step = Run("cargo kernels build");

fn of_source(code: &'static str, setup: &[Step]) -> Case {
    case(code, &[&[FROM_SOURCE, PLAIN], setup].concat())
}

pub fn cases() -> Vec<Case> {
    let tables = [
        listing(),
        compiling(),
        templates(),
        duplicates(),
        overrides(),
        prebuilt(),
        unpinnable(),
    ];
    tables.into_iter().flatten().collect()
}

fn listing() -> Vec<Case> {
    vec![
        of_source(
            "missing-key",
            &[Replace("files = ['kernels/*.hip']", "link = false")],
        )
        .way("add `files", &[AddKey("sources.one.{0}")]),
        of_source("missing-key", &[Replace("targets = ['gfx1100']", "")])
            .way("add `targets", &[AddKey("{0}")]),
        of_source("missing-key", &[AddKey("sources.one.targets = []")])
            .way("name a GPU", &[Replace("targets = []", "{1}")]),
        of_source(
            "invalid-value",
            &[AddKey("sources.one.code-object-version = 3")],
        )
        .way("use 4", &[Replace("version = 3", "version = 4")])
        .way("otherwise 5", &[Replace("version = 3", "version = 5")]),
        of_source("invalid-value", &[AddKey("sources.one.cpu = 'emulate'")]).way(
            "under `[features]`",
            &[Replace("[package]", "[features]\n{0}\n[package]")],
        ),
        of_source(
            "invalid-value",
            &[
                Replace("[package]", "[features]\nemulate = []\n[package]"),
                AddKey("sources.one.cpu = 'emulat'"),
            ],
        )
        .way("did you mean", &[Replace("cpu = 'emulat'", "{0}")]),
        case("missing-symbol", &[Replace(OBJECTS, ""), PLAIN]).way(
            "their sources in",
            &[AddKey(
                "targets = ['gfx1100']\n{1}.one.files = ['kernels/k.hip']",
            )],
        ),
    ]
}

fn compiling() -> Vec<Case> {
    let undefined = [
        ReplaceIn(SOURCE, "= v;", "= f(v);"),
        ReplaceIn(
            SOURCE,
            "extern",
            "__attribute__((device)) float f(float);\nextern",
        ),
    ];
    vec![
        of_source("compile-failed", &undefined).way(
            "define it in this file",
            &[ReplaceIn(SOURCE, "f(float);", "f(float v) { return v; }")],
        ),
        of_source("compile-failed", &[ReplaceIn(SOURCE, "v; }", "v }")])
            .way("correct what the compiler reports", &[PLAIN]),
        of_source("compiler-warning", &[ReplaceIn(SOURCE, "v; }", "v; v; }")])
            .way("correct them", &[PLAIN])
            .way("silence them", &[AddKey("sources.one.{0} = ['-w']")]),
    ]
}

fn templates() -> Vec<Case> {
    const TEMPLATE: Step = Write(
        SOURCE,
        "#include <hip/hip_runtime.h>\n\
         template <int N, class T> __global__ void which(T y) { *y = N; }\n// instances\n",
    );
    let wanted = AddToKernel("symbol = 'which<4, float*>'");
    let another = ReplaceIn(
        SOURCE,
        "//",
        "template __global__ void which<2>(float*);\n//",
    );
    let generated = [
        TEMPLATE,
        Replace("k.embed = true", ""),
        AddKey("generate = ['which<4, float*>']"),
    ];
    vec![
        of_source("missing-symbol", &[TEMPLATE, wanted])
            .way("after it, add", &[ReplaceIn(SOURCE, "// instances", "{0}")]),
        of_source("missing-symbol", &[TEMPLATE, wanted, another])
            .way("after it, add", &[ReplaceIn(SOURCE, "// instances", "{2}")]),
        of_source("missing-symbol", &generated)
            .way("after it, add", &[ReplaceIn(SOURCE, "// instances", "{0}")]),
    ]
}

fn duplicates() -> Vec<Case> {
    let twice = [
        ReplaceIn(SOURCE, "= v;", "= v * FACTOR;"),
        AddKey("sources.one.flags = ['-DFACTOR=1']"),
        AddKey("sources.two = { files = ['kernels/k.hip'], flags = ['-DFACTOR=2'] }"),
    ];
    let both_prebuilt = [PREBUILT, Replace("{ files", "{ prebuilt = 'second', files")];
    vec![
        of_source("duplicate-symbol", &twice)
            .way("leave one out", &[Replace("sources.two =", "# ")])
            .way("its own variant", &[AddKey("sources.one.{3}")])
            .way(
                "or rename",
                &[Replace("'-DFACTOR=2'", "'-DFACTOR=2', '{1}'")],
            ),
        of_source("duplicate-symbol", &[&twice[..], &both_prebuilt].concat())
            .seen(Seen::By(Operation::Prebuild))
            .way("its own `objects`", &[AddToKernel("{1} = ['second/*/*']")])
            .way("its own variant", &[AddKey("sources.one.{3}")]),
        of_source("duplicate-symbol", &[AddKey(OBJECTS)])
            .way(
                "its own `objects`",
                &[AddToKernel("{1} = ['kernels/*.hsaco']")],
            )
            .way(
                "a variant",
                &[AddKey("variants.given = ['kernels/*.hsaco']")],
            ),
    ]
}

fn overrides() -> Vec<Case> {
    let version = [
        AddKey("sources.one.code-object-version = 5"),
        AddKey("sources.one.flags = ['-mcode-object-version=4']"),
    ];
    vec![
        of_source("overridden-key", &version)
            .way("set `", &[Replace("code-object-version = 5", "{0}")])
            .way(
                "remove the flag",
                &[Replace("'-mcode-object-version=4'", "")],
            ),
    ]
}

fn unpinnable() -> Vec<Case> {
    let refused = |setup: &[Step]| {
        of_source("unpinnable-input", &[&[PREBUILT], setup].concat())
            .seen(Seen::By(Operation::Prebuild))
    };
    let by_macro = [
        Write("kernels/empty.h", ""),
        ReplaceIn(
            SOURCE,
            "extern",
            "#define NAME \"empty.h\"\n#if __has_include(NAME)\n#endif\nextern",
        ),
    ];
    vec![
        refused(&[ReplaceIn(SOURCE, "= v;", "= v * __DATE__[0];")])
            .way("remove it", &[PLAIN])
            .way(
                "or remove `prebuilt`",
                &[Replace("sources.one.{2} =", "# ")],
            ),
        refused(&by_macro).way(
            "with no macro",
            &[ReplaceIn(SOURCE, "(NAME)", "(\"empty.h\")")],
        ),
    ]
}

fn prebuilt() -> Vec<Case> {
    let namesake = [
        PREBUILT,
        Write(
            "other/k.hip",
            "extern \"C\" __attribute__((global)) void other() {}",
        ),
        Replace("'kernels/*.hip'", "'kernels/*.hip', 'other/*.hip'"),
    ];
    let stale = |change| of_source("stale-prebuilt", &[PREBUILT, BUILT, change]);
    vec![
        of_source("missing-lock", &[PREBUILT])
            .seen(Seen::By(Operation::Build))
            .way("run `cargo kernels build`", &[Run("{0}")]),
        stale(ReplaceIn(SOURCE, "= v", "= -v")).way("which needs clang", &[Run("{0}")]),
        stale(Remove("prebuilt/gfx1100/k.hsaco")).way("which needs clang", &[Run("{0}")]),
        of_source(
            "stale-prebuilt",
            &[
                PREBUILT,
                ReplaceIn(
                    SOURCE,
                    "extern",
                    "extern \"C\" __attribute__((global)) void j() {}\nextern",
                ),
                BUILT,
                AddToKernel("symbol = 'j'"),
            ],
        )
        .way("which puts them in kernels.lock", &[Run("{0}")]),
        of_source("conflicting-keys", &namesake)
            .seen(Seen::By(Operation::Prebuild))
            .way(
                "rename other/k.hip",
                &[Remove("other/k.hip"), Write("other/j.hip", "")],
            )
            .way(
                "with another folder",
                &[
                    Replace(", 'other/*.hip'", ""),
                    AddKey("{0}.two = { files = ['other/*.hip'], prebuilt = 'second' }"),
                ],
            ),
        of_source("outdated-lock", &[AddKey("lock = false")])
            .seen(Seen::By(Operation::Docs))
            .way("remove any", &[Replace("{0}", ""), Run("{1}")]),
    ]
}
