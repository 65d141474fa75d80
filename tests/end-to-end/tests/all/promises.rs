//! The trials of safe launches: they refute false promises, and never a true one.

use std::fmt::Write;

use test_operations::{Operation, Report};
use test_support::fixture;

use crate::package::Package;

const KEYS: &str =
    "targets = ['gfx942', 'gfx1100']\nsources.all.files = ['k.hip']\nstructs = ['Image', 'Styled']";

const HEADER: &str = "#include <hip/hip_runtime.h>
#define t threadIdx.x
#define i (blockIdx.x * blockDim.x + threadIdx.x)
struct Image { unsigned width, height, pitch; }; enum class Style : int { Plain, Bold }; struct Styled { Style style; };
__device__ unsigned calls;
extern \"C\" __global__ void uses_image(Image, Styled) { calls = 1; }
";

const USUAL_LAUNCH: &str = "{ threads = ['n'], block = [64] }";

/// Kernels, each with its code after its name, and the keys of its entry.
#[derive(Default)]
struct Kernels {
    source: String,
    entries: String,
}

impl Kernels {
    fn add(&mut self, name: &str, code: &str, keys: &str) -> &mut Self {
        _ = writeln!(self.source, "extern \"C\" __global__ void {name}{code}");
        _ = writeln!(
            self.entries,
            "{name} = {{ unsafe-assume-safe = true, {keys} }}"
        );
        self
    }

    fn package(&self) -> Package {
        let package = Package::new(KEYS, &format!("uses_image = {{}}\n{}", self.entries));
        package.write("k.hip", format!("{HEADER}{}", self.source));
        package
    }

    fn accept(&self) -> Report {
        self.package().run(Operation::Accept { prune: false })
    }
}

/// `text` with one side of each `«false|true»`.
fn choose(text: &str, side: usize) -> String {
    let mut chosen = String::new();
    for (index, part) in text.split(['«', '»']).enumerate() {
        chosen += match index % 2 {
            0 => part,
            _ => part.split('|').nth(side).unwrap(),
        };
    }
    chosen
}

fn twins(side: usize) -> Kernels {
    let text = std::fs::read_to_string(fixture("promises/twins.toml")).unwrap();
    let kinds: toml::Table = choose(text.split_once("\n\n").unwrap().1, side)
        .parse()
        .unwrap();
    assert!(kinds.len() >= 8);
    let mut kernels = Kernels::default();
    for (name, twin) in kinds.values().flat_map(|kind| kind.as_table().unwrap()) {
        let key = |key, default: &str| twin.get(key).map_or(default.into(), |it| it.to_string());
        let (args, requires) = (&twin["args"], key("requires", "[]"));
        let launch = key("launch", USUAL_LAUNCH);
        let keys = format!("args = {args}, requires = {requires}, launch = {launch}");
        kernels.add(name, twin["code"].as_str().unwrap(), &keys);
    }
    kernels
}

#[test]
#[ignore = "needs clang"]
fn false_promises_are_refuted() {
    let report = twins(0).accept();
    assert!(report.trials.len() >= 40, "{report}");
    let missed = report.trials.iter().filter(|it| !it.is_refuted());
    let missed: Vec<&str> = missed.map(|it| &*it.kernel).collect();
    assert_eq!(missed, [""; 0]);
    assert_eq!(report.errors(), report.trials.len());
    assert!(report.written.is_empty());
}

#[test]
#[ignore = "needs clang"]
fn their_true_twins_are_not() {
    let report = twins(1).accept();
    assert!(report.passed() && report.trials.len() >= 40, "{report}");
    for trials in &report.trials {
        assert!(trials.tallies.iter().all(|it| it.passed > 0), "{trials:?}");
    }
}

#[test]
#[ignore = "needs clang"]
fn the_finding_has_the_smallest_call_and_the_line() {
    let mut kernels = Kernels::default();
    // Only the hundredth row of a grid that is over 40 wide goes wrong.
    kernels.add(
        "late",
        "(float by, unsigned cols, const float* bias, float* y) {
            if (t == 0 && blockIdx.x == 99 && cols > 40)
                y[100 * cols * gridDim.x] = bias ? *bias : by; }",
        "args = ['by: f32', 'cols: u32', 'bias: Option<&[f32; 1]>', 'y: &mut [f32; cols]'], \
         requires = ['cols % 8 == 0', 'cols >= 48'], launch = { sizes = ['rows'], blocks = ['rows'], block = [64] }",
    );
    let package = kernels.package();
    let refusal = package.refusal();
    for part in [
        "error[broken-promise]: a safe call of `late` breaks its promise, as gfx",
        "late(by = 1.0, cols = 48, bias = [zeros; 1], y = [zeros; 48], rows = 100)",
        "out of bounds: it writes 4 bytes at offset 1920000 of `y`, which has 192 bytes",
        "at k.hip:9, in block [99, 0, 0], thread [0, 0, 0]",
    ] {
        assert!(refusal.contains(part), "{refusal}");
    }
    assert_eq!(package.refusal(), refusal);

    let waived = kernels
        .entries
        .replace("args =", "allow = ['broken-promise'], args =");
    package.declare(KEYS, &format!("uses_image = {{}}\n{waived}"));
    package.accept();
    assert_eq!(package.codes(Operation::Audit), ["waived[broken-promise]"]);

    // The contract is no pin, so the audit is what sees one that changed.
    package.declare(KEYS, &format!("uses_image = {{}}\n{}", kernels.entries));
    assert_eq!(package.codes(Operation::Audit), ["error[broken-promise]"]);
}

#[test]
#[ignore = "needs clang"]
fn a_trial_with_no_answer_is_reported_and_is_no_finding() {
    let keys = |more: &str| {
        format!("args = ['n: u32', 'y: &mut [u32; n]'], launch = {USUAL_LAUNCH}{more}")
    };
    let code = |body: &str| format!("(unsigned n, unsigned* y) {{ if (i < n) {{ {body} }} }}");
    let mut kernels = Kernels::default();
    kernels
        .add("endless", &code("for (;;) atomicAdd(y, 1u);"), &keys(""))
        .add(
            "guarded",
            &code("if (y[i] > 9) __builtin_trap(); y[i]++;"),
            &keys(""),
        )
        .add(
            "huge",
            &code("y[i] = 0;"),
            &keys(", requires = ['n > 0x1000_0000']"),
        )
        .add("meant", &code("*y = i;"), &keys(", allow = ['race']"))
        .add(
            "odd",
            &code("asm volatile(\"v_cubeid_f32 v1, v2, v3, v4\"); y[i] = 0;"),
            &keys(""),
        );
    let report = kernels.accept();
    assert!(report.findings().is_empty(), "{report}");
    let words: Vec<String> = report.trials.iter().map(|it| it.in_words()).collect();
    let expected: [&[&str]; 5] = [
        &["was not tried to the end of any call", "ran out of steps"],
        &["held in", "trapped"],
        &["was not tried", "no small call"],
        &["held in", "does not prove it"],
        &["was not tried", "could not run as gfx", "not modelled"],
    ];
    for (words, parts) in words.iter().zip(expected) {
        assert!(parts.iter().all(|part| words.contains(part)), "{words}");
    }
    let whole = report.trials.iter().map(|it| it.were_thorough());
    assert_eq!(Vec::from_iter(whole), [false, true, false, true, false]);
}

#[test]
#[ignore = "needs clang"]
fn no_view_is_aligned_to_more_than_a_buffer() {
    let package = Package::new("", "");
    let source = "struct alignas(512) Big { float f[128]; };\n\
                  extern \"C\" __global__ void k(Big* big) { big->f[0] = 1; }";
    package.write("k.hip", source);
    for (requires, passes) in [("", false), ("'aligned(big, 512)'", true)] {
        let entry = format!(
            "k = {{ args = ['big: &mut [[f32; 128]; 1]'], requires = [{requires}], \
             launch = {{ threads = [1], block = [1] }}, unsafe-assume-safe = true }}"
        );
        package.declare(
            "targets = ['gfx1100']\nsources.all.files = ['k.hip']",
            &entry,
        );
        let report = package.run(Operation::Accept { prune: false });
        assert_eq!(report.passed(), passes, "{report}");
    }
}
