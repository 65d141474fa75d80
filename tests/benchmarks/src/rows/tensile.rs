//! `tensile`, beside LLVM's tools on the library's objects alone.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use test_builders::{CodeObject, Compression, Kernel, Value, bundle, compressed_bundle};
use test_support::{corpus, stdout_of};

use super::kernels_in_notes;
use crate::measure::{self, Cost};
use crate::table::{Goal, Line, Unit};
use crate::{Size, cargo_kernels};

const BUNDLER: &str = "clang-offload-bundler-22";

pub fn run(size: Size) -> Vec<Line> {
    let small = small_library();
    let (id, folder) = match size {
        Size::Full => ("T1", corpus("T1")),
        Size::Smoke => ("of two kernels", small.path().to_owned()),
    };
    let mut tensile = Command::new(cargo_kernels());
    tensile.args(["tensile", "--format", "json"]).arg(&folder);
    let ours = || {
        let (cost, json) = measure::command(&tensile);
        let report: serde_json::Value = serde_json::from_str(&json).unwrap();
        (cost, report["kernels"].as_u64().unwrap() as usize)
    };
    // Brings the files into the page cache for both sides.
    ours();
    // The peer takes about a minute.
    let [ours, peer] = measure::by_turns(1, ours, || llvm(&folder));
    let walls = [ours.wall, peer.wall];
    vec![
        Line::new(
            format!("tensile {id}"),
            Unit::Seconds,
            walls,
            Goal::Faster(10.0),
        ),
        Line::new(
            "  peak memory",
            Unit::Bytes,
            [ours.peak, peer.peak],
            Goal::Within(500e6),
        ),
    ]
}

/// Counts the kernels. Asking a bundle for its target is left out of the cost.
fn llvm(folder: &Path) -> (Cost, usize) {
    let (mut total, mut kernels) = (Cost::default(), 0);
    let scratch = tempfile::tempdir().unwrap();
    let unbundled = scratch.path().join("object");
    for entry in fs::read_dir(folder).unwrap() {
        let (file, mut magic) = (entry.unwrap().path(), [0; 4]);
        File::open(&file).unwrap().read_exact(&mut magic).unwrap();
        let object = match &magic {
            b"\x7fELF" => &file,
            b"CCOB" | b"__CL" => {
                total += unbundle(&file, &unbundled);
                &unbundled
            }
            _ => continue,
        };
        let (cost, notes) =
            measure::command(Command::new("llvm-readobj-22").arg("--notes").arg(object));
        total += cost;
        kernels += kernels_in_notes(&notes).count();
    }
    (total, kernels)
}

fn unbundle(bundle: &Path, object: &Path) -> Cost {
    let ids = stdout_of(
        Command::new(BUNDLER)
            .args(["--type=o", "--list", "--input"])
            .arg(bundle),
    );
    let id = ids
        .lines()
        .find(|id| id.contains("amdgcn"))
        .expect("a bundle holds an object");
    let mut bundler = Command::new(BUNDLER);
    bundler.args(["--type=o", "--unbundle", "--targets", id]);
    measure::command(
        bundler
            .arg("--input")
            .arg(bundle)
            .arg("--output")
            .arg(object),
    )
    .0
}

fn small_library() -> TempDir {
    let solution = Value::map([("name", "gemm".into()), ("index", 0_u32.into())]);
    let node = |kind: &str, value| Value::map([("type", kind.into()), ("value", value)]);
    let row = Value::map([
        (
            "predicate",
            node("AMDGPU", node("Processor", "gfx1100".into())),
        ),
        (
            "library",
            Value::map([("type", "Single".into()), ("index", 0_u32.into())]),
        ),
    ]);
    let tree = Value::map([("type", "Hardware".into()), ("rows", Value::array([row]))]);
    let index = Value::map([("solutions", Value::array([solution])), ("library", tree)]);
    let [object, helpers] = ["gemm", "helper"].map(|name| {
        CodeObject::new("gfx1100")
            .kernel(Kernel::new(name).pointer())
            .build()
    });
    let object = compressed_bundle(&bundle(&[("gfx1100", &object)]), 2, Compression::Zstd);

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("TensileLibrary.dat"), index.encode()).unwrap();
    fs::write(folder.path().join("TensileLibrary_gfx1100.co"), object).unwrap();
    fs::write(folder.path().join("Kernels.so-000-gfx1100.hsaco"), helpers).unwrap();
    folder
}
