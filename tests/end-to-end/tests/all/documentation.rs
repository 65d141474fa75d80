//! What the documentation of generated items tells a reader.

use std::fs;
use std::path::Path;

use test_builders::Kernel;
use test_support::{repository, stdout_of};

use crate::package::{OBJECTS, Package};

const KERNELS: &str = r#"
saxpy = { args = ["n: u32", "a: f32", "x: *const f32", "y: *mut f32"], doc = "Adds a multiple." }
scale = { symbol = "scale<float>", args = ["values: *mut f32"] }
tiled = { args = ["n: u32"] }
"#;

/// The words of a page that rustdoc wrote, with no markup.
fn text_of(page: &Path) -> String {
    let mut text = String::new();
    for part in fs::read_to_string(page).unwrap().split('<') {
        text += part.split_once('>').map_or(part, |(_tag, words)| words);
    }
    text.replace("&lt;", "<").replace("&gt;", ">")
}

#[test]
fn a_launch_function_shows_its_signature_targets_limits_and_checks() {
    let package = Package::new(OBJECTS, KERNELS);
    let with_dwarf = repository().join("tests/types/objects/catalogue.hsaco");
    package.copy(&with_dwarf, "kernels/saxpy.hsaco");
    // llvm-cxxfilt: void blas::scale<float>(float*)
    let scale = Kernel::new("_ZN4blas5scaleIfEEvPT_").pointer();
    let tiled = |threads| {
        Kernel::new("tiled")
            .value(4)
            .required_block([threads, 1, 1])
    };
    package.object("gfx90a", [scale, tiled(64)]);
    package.object("gfx942", [tiled(64)]);
    package.object("gfx1201", [tiled(32)]);
    package.write("src/lib.rs", "registry_runtime::kernel_registry!();");
    package.accept();

    let printed =
        stdout_of(
            package
                .cargo("doc")
                .args(["--lib", "--no-deps", "--message-format=json"]),
        );
    let index = printed.split('"').find(|it| it.ends_with("index.html"));
    let folder = Path::new(index.unwrap()).parent().unwrap();
    let expected: [(&str, &[&str]); 3] = [
        (
            "saxpy",
            &[
                "Adds a multiple.",
                "void saxpy(uint32_t n, float a, const float* x, float* y)",
                "a: f32: checked against metadata, DWARF",
            ],
        ),
        ("scale", &["void blas::scale<float>(float*)"]),
        (
            "tiled",
            &[
                "n: u32: not checked: its type",
                "gfx90a, gfx942: the block must be [64, 1, 1]",
                "gfx1201: the block must be [32, 1, 1]",
            ],
        ),
    ];
    for (function, phrases) in expected {
        let text = text_of(&folder.join(format!("fn.{function}.html")));
        for phrase in phrases {
            assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
        }
    }
}
