//! The key `headers`.

use test_support::{ScratchCrate, run};

fn manifest(target: &str, keys: &str) -> String {
    format!(
        "[package.metadata.kernel-registry]
targets = ['{target}']
generate = ['*']
lock = false
sources.all = {{ {keys} }}"
    )
}

fn failure_of(scratch: &ScratchCrate) -> String {
    let output = run(&mut scratch.cargo("build"));
    assert!(!output.status.success());
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
#[ignore = "needs clang-19"]
fn an_unknown_value_is_refused_with_the_known_ones() {
    let keys = "files = ['k.cu'], headers = 'nvidia'";
    let scratch = ScratchCrate::new("unknown-headers", &manifest("gfx90a", keys));
    scratch.write("k.cu", "__global__ void k() {}\n");
    let printed = failure_of(&scratch);
    assert!(
        printed.contains(r#"use "bundled", "rocm" or "cuda""#),
        "{printed}"
    );

    scratch.write_manifest(&manifest("gfx90a", &keys.replace("nvidia", "cuda")));
    scratch.build();
}
