//! Triton's code without its key or its JSON, and a JSON that does not fit.

use super::case::Step::{AddToKernel, Do, Remove, Replace, ReplaceIn, Write};
use super::case::{Case, case};
use crate::package::Package;
use crate::triton::{GFX1100, Output};

const JSON: &str = "kernels/gfx1100.json";

fn from_triton(package: &Package) {
    Output {
        name: "k",
        ..GFX1100
    }
    .write(package, "kernels/gfx1100");
}

pub fn cases() -> Vec<Case> {
    let key = AddToKernel("triton = true");
    let triton = Do(from_triton);
    let with = |old, new| [triton, key, ReplaceIn(JSON, old, new)];
    let ttir = "kernels/gfx1100.ttir";
    let of_another = Write(ttir, "tt.func public @other()");
    let its_own = Write(ttir, "tt.func public @k(%n: i32, %c: !tt.ptr<f32>)");
    vec![
        case("triton", &[triton, key, of_another])
            .way("side files together", &[its_own])
            .way("belong together", &[AddToKernel("{0}")]),
        case("triton", &[triton])
            .way("add `triton = true`", &[AddToKernel("{0}")])
            .way("yourself", &[AddToKernel("{2}")]),
        case("missing-file", &[triton, key, Remove(JSON)])
            .way("copy it", &[triton])
            .way("remove `triton", &[Replace("k.triton = true", "")]),
        case("triton-json", &with("gfx1100", "gfx942")).way("together", &[triton]),
        case("triton-json", &with("16384", "65537")).way("smaller tiles", &[triton]),
    ]
}
