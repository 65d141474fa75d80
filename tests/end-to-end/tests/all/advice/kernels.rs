//! Kernels whose code is missing, or does not agree with itself.

use test_builders::{Arg, Kernel};

use super::case::Step::{self, AddKey, AddToKernel, Do, Replace, With};
use super::case::{Case, Said, case, kernel, replace};
use super::files::RIGHT_OBJECT;
use super::manifest::{LAUNCH, SAFE, SLICE};
use crate::package::{OBJECTS, Package};

const WITH_PHASE: Step = Do(|package| package.object("gfx1100", [kernel("k"), kernel("k_prep")]));
const SECOND_TARGET: Step = Do(|package| package.object("gfx90a", [kernel("k")]));
const VARIANT: Step = Do(|package| package.object_at("v/a", "gfx1100", [kernel("k")]));
const DEMANDING: Step =
    AddKey("variants.v = { objects = ['v/*'], targets = ['gfx90a', 'gfx1100'] }");

pub fn cases() -> Vec<Case> {
    let tables = [symbols(), objects(), defects()];
    tables.into_iter().flatten().collect()
}

/// Takes the last name that the finding lists for the one that was not found.
fn name_one_of_them(package: &Package, finding: &Said) {
    let name = finding.found.lines().last().unwrap();
    replace(package, "Cargo.toml", "'scale'", &format!("'{name}'")).unwrap();
}

fn symbols() -> Vec<Case> {
    let fill = Do(|package| package.object("gfx1100", [kernel("fill_rows")]));
    let overloads = Do(|package| {
        package.object("gfx1100", [kernel("_Z5scalejPf"), kernel("_Z5scalejPi")]);
    });
    let elsewhere = AddToKernel("objects = ['kernels/gfx90a.hsaco']");
    let other = Do(|package| package.object("gfx90a", [kernel("other")]));
    let missing = |setup: &[Step]| case("missing-symbol", setup);
    vec![
        missing(&[fill, AddToKernel("symbol = 'fill_row'")])
            .way("did you mean", &[Replace("symbol = 'fill_row'", "{0}")]),
        missing(&[fill, AddToKernel("symbols = ['fill_row']")]).way(
            "did you mean `symbols",
            &[Replace("symbols = ['fill_row']", "{0}")],
        ),
        missing(&[AddToKernel("symbols = ['k', 'gone']")])
            .way("take it out of `symbols`", &[Replace(", 'gone'", "")]),
        missing(&[AddToKernel("symbol = 'scale'")])
            .way("set `symbol` to one of them", &[With(name_one_of_them)]),
        missing(&[AddToKernel("symbols = ['scale']")])
            .way("set `symbols` to one of them", &[With(name_one_of_them)]),
        missing(&[other, elsewhere]).way("widen the `objects`", &[Replace("gfx90a.", "*.")]),
        missing(&[AddToKernel("targets = ['gfx90a']")])
            .way("or `targets`", &[Replace("k.{1} = ['gfx90a']", "")]),
        missing(&[Replace(OBJECTS, "")]).way("name the binaries", &[AddKey("{0} = ['kernels/*']")]),
        case(
            "ambiguous-symbol",
            &[overloads, AddToKernel("symbol = 'scale'")],
        )
        .way("to one of them", &[With(name_one_of_them)])
        .way(
            "declare a family",
            &[Replace("{0} = 'scale'", "{1} = ['scale(*']")],
        ),
        case("missing-phase", &[AddToKernel("phases = ['{}_prep']")])
            .way("into the same object", &[WITH_PHASE])
            .way("move it", &[Replace("k.phases", "k.{0}")]),
    ]
}

fn objects() -> Vec<Case> {
    let twin = Do(|package| {
        package.object_at("kernels/twin.hsaco", "gfx1100", [kernel("k").code(&[1; 4])]);
    });
    let other_target = Do(|package| package.object("gfx90a", [Kernel::new("k").pointer()]));
    let other_phase = Do(|package| {
        package.object("gfx1100", [kernel("k"), Kernel::new("k_prep").pointer()]);
    });
    vec![
        case("duplicate-symbol", &[twin])
            .way(
                "its own `objects`",
                &[AddToKernel("{1} = ['kernels/twin.hsaco']")],
            )
            .way(
                "make one a variant",
                &[AddKey("variants.twin = ['kernels/twin.hsaco']")],
            ),
        case("missing-target", &[AddKey("targets = ['gfx90a']")])
            .way("`--offload-arch=gfx90a`", &[SECOND_TARGET])
            .way("its own `targets`", &[AddToKernel("{2} = ['gfx1100']")]),
        case("missing-target", &[VARIANT, DEMANDING])
            .way(
                "`--offload-arch=gfx90a` to the variant",
                &[Do(|package| {
                    package.object_at("v/b", "gfx90a", [kernel("k")])
                })],
            )
            .way("narrow its `targets`", &[Replace("'gfx90a', ", "")]),
        case(
            "missing-target",
            &[VARIANT, DEMANDING, Replace("objects = ['v/*'], ", "")],
        )
        .way(
            "in its `objects`",
            &[Replace(
                "targets = ['gfx90a', ",
                "{0} = ['v/*'], targets = [",
            )],
        )
        .way("remove the variant", &[Replace("variants.v", "# ")]),
        case("layout-differs", &[other_target])
            .way("from one source", &[SECOND_TARGET])
            .way("own `objects`", &[AddToKernel("{0} = ['kernels/gfx90a*']")])
            .way("or `targets`", &[AddToKernel("{1} = ['gfx90a']")]),
        case(
            "layout-differs",
            &[other_phase, AddToKernel("symbols = ['k*']")],
        )
        .way(
            "narrow `symbols`",
            &[Replace("['k*']", "['k']\nprep.{0} = ['k_*']")],
        ),
        case(
            "layout-differs",
            &[other_phase, AddToKernel("phases = ['{}_prep']")],
        )
        .way("the same parameters", &[WITH_PHASE])
        .way(
            "a kernel of its own",
            &[Replace("k.phases = ['{}_prep']", "k_prep = {}")],
        ),
    ]
}

fn defects() -> Vec<Case> {
    let descriptor = Do(|package| {
        package.object("gfx1100", [kernel("k").descriptor_kernarg_size(8)]);
    });
    let local_memory = Do(|package| {
        let arg = Arg::new(0, 4, "dynamic_shared_pointer");
        package.object("gfx1100", [Kernel::new("k").arg(arg)]);
    });
    let small_blocks = Do(|package| package.object("gfx1100", [kernel("k").max_block_size(64)]));
    let dynamic_stack = Do(|package| package.object("gfx1100", [kernel("k").dynamic_stack()]));
    let dynamic_lds = Do(|package| {
        let size = Arg::new(136, 4, "hidden_dynamic_lds_size");
        package.object("gfx1100", [kernel("k").arg(size)]);
    });
    // This is `s_endpgm`.
    let stub = Do(|package| package.object("gfx1100", [kernel("k").code(&[0, 0, 0xb0, 0xbf])]));
    vec![
        case("empty-kernel", &[stub])
            .way("give it a body", &[RIGHT_OBJECT])
            .way("meant so", &[AddToKernel("{4}")]),
        case("dynamic-stack", &[dynamic_stack])
            .way("remove recursion", &[RIGHT_OBJECT])
            .way("is enough", &[AddToKernel("{1}")]),
        case("dynamic-lds", &[SAFE, LAUNCH, SLICE, dynamic_lds])
            .way(
                "to `launch`",
                &[Replace("[256]", "[256], {0}"), Replace("BYTES", "1024")],
            )
            .way("never touches", &[AddToKernel("{2}")]),
        case("descriptor", &[descriptor])
            .way("correct `.amdhsa_kernarg_size`", &[RIGHT_OBJECT])
            .way("or add", &[AddToKernel("{1}")]),
        case("unsupported-arg", &[local_memory]).way("inside the kernel", &[RIGHT_OBJECT]),
        case("launch-block", &[SAFE, LAUNCH, SLICE, small_blocks])
            .way("change `block`", &[Replace("{0} = [256]", "{0} = [64]")])
            .way("launch bounds", &[RIGHT_OBJECT]),
    ]
}
