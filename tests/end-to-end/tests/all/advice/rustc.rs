//! Findings that only a build by Cargo shows: those on the user's own types, and on features.

use super::case::Step::{self, AddKey, AddToKernel, Replace, ReplaceIn, Write};
use super::case::{Case, Seen, case};
use super::files::ACCEPTED;
use super::sources::{FROM_SOURCE, PLAIN, SOURCE};

const MAIN: &str = "src/main.rs";
const KERNEL: &str = "enum class Mode : int { Fast, Exact };\n\
    struct Params { float scale; Mode mode; int last; };\n\
    extern \"C\" __attribute__((global)) void k(Params* p) { p->last = 0; }\n";
const ONLY_THE_MACRO: Step = Write(
    MAIN,
    "registry_runtime::kernel_registry!();\nfn main() {}\n",
);
const PROGRAM: &str = "use registry_runtime::KernelArg;\n\
    #[derive(Clone, Copy, KernelArg)] #[repr(i32)] pub enum Mode { Fast = 0, Exact = 1 }\n\
    #[derive(Clone, Copy, KernelArg)] #[repr(C)]\n\
    pub struct Params { scale: f32, mode: Mode, last: i32 }\n\
    registry_runtime::kernel_registry!();\nfn main() {}\n";

/// `k(Params*)` with a right Rust twin, before `setup`.
fn of_twin(code: &'static str, setup: &[Step]) -> Case {
    let twin = [
        FROM_SOURCE,
        Write(SOURCE, KERNEL),
        Write(MAIN, PROGRAM),
        AddToKernel("args = ['p: *mut Params']"),
    ];
    case(code, &[&twin, setup, &[ACCEPTED]].concat()).seen(Seen::ByCargo)
}

fn generate_the_type(case: Case) -> Case {
    let add_the_key = Step::With(|package, finding| {
        let key = super::case::quotes(&finding.help).last().unwrap();
        let line = format!("{key}\ntargets =");
        super::case::replace(package, "Cargo.toml", "targets =", &line).unwrap();
    });
    case.way("to have the type generated", &[add_the_key, ONLY_THE_MACRO])
}

pub fn cases() -> Vec<Case> {
    let misnamed = of_twin("field-name", &[ReplaceIn(MAIN, "scale:", "factor:")])
        .way("call it so", &[ReplaceIn(MAIN, "factor:", "{1}:")])
        .way("or mark it", &[ReplaceIn(MAIN, "factor:", "{2} factor:")]);
    let in_the_padding = [
        ReplaceIn(SOURCE, "int last", "short last"),
        ReplaceIn(MAIN, "last: i32", "last: i16, extra: i16"),
    ];
    let only_pod = [ReplaceIn(
        MAIN,
        "KernelArg)] #[repr(C)]\npub struct Params { scale: f32, mode: Mode",
        "bytemuck::Pod, bytemuck::Zeroable)] #[repr(C)]\npub struct Params { scale: f32, mode: i32",
    )];
    let no_feature = [
        FROM_SOURCE,
        PLAIN,
        ReplaceIn(SOURCE, "__attribute__((global))", "__global__"),
        ReplaceIn(SOURCE, "extern", "#include <hip/hip_runtime.h>\nextern"),
        AddKey("sources.one.cpu = true"),
        ACCEPTED,
        Replace(r#"build', features = ["cpu"]"#, "build'"),
    ];
    vec![
        generate_the_type(misnamed),
        generate_the_type(of_twin("field-type", &[ReplaceIn(MAIN, "f32", "u32")])),
        generate_the_type(of_twin("enum-value", &[ReplaceIn(MAIN, "= 1", "= 2")])),
        of_twin("field-layout", &in_the_padding)
            .way("remove it", &[ReplaceIn(MAIN, ", extra: i16", "")])
            .way(
                "start its name with `_`",
                &[ReplaceIn(MAIN, "extra", "_extra")],
            ),
        of_twin("unchecked-pointee", &only_pod)
            .way("derive `KernelArg`", &[Write(MAIN, PROGRAM)])
            .way("or add", &[AddToKernel("{2}")]),
        of_twin(
            "enum-value",
            &[ReplaceIn(MAIN, "Fast = 0, Exact", "Quick = 0, Slow")],
        )
        .way("the one that it means", &[Write(MAIN, PROGRAM)]),
        of_twin("enum-value", &[ReplaceIn(MAIN, "= 1", "= 1, Both = 3")])
            .way("remove it", &[Write(MAIN, PROGRAM)])
            .way("add `allow", &[AddToKernel("allow = ['enum-value']")]),
        of_twin("arg-kind", &[Replace("*mut Params", "Params")])
            .way("`*mut T`", &[Replace("p: Params", "p: *mut Params")]),
        case("missing-feature", &no_feature)
            .seen(Seen::ByCargo)
            .way(
                "to `registry-build`",
                &[Replace("registry-build'", "registry-build', {0}")],
            ),
    ]
}
