//! `add` sets a crate up to test its kernels on the CPU device.

use test_support::{ScratchCrate, fixture, repository, stdout_of};

use crate::add::new_crate;
use crate::{Run, finish, kernels};

const PACKAGE: &str = "[package]\nname = \"k\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
const PROFILE: &str = "[profile.dev.package.registry-cpu]\n\
                       opt-level = 3\ndebug-assertions = false\noverflow-checks = false\n";

/// Adds an object that has no lines to the package in `folder`.
fn add_saxpy(scratch: &ScratchCrate, folder: &str) -> Run {
    let object = fixture("saxpy/gfx1100.hsaco");
    let args = ["add", object.to_str().unwrap()];
    kernels(&scratch.root().join(folder), &args, 0)
}

/// Runs `cargo test` on a `body` that has a `stream` of the CPU device. Cargo must not warn.
fn test_on_the_cpu(scratch: &ScratchCrate, body: &str) {
    scratch.remove("src/main.rs");
    scratch.write(
        "src/lib.rs",
        format!(
            "registry_runtime::kernel_registry!();
            #[test]
            fn runs() -> registry_runtime::Result<()> {{
                let stream = registry_runtime::Device::cpu()?.stream()?;
                let launch = registry_runtime::Launch::new([1], [2]);
                {body}
                Ok(())
            }}"
        ),
    );
    scratch.copy(&repository().join("Cargo.lock"), "Cargo.lock");
    let run = finish(scratch.cargo("test").arg("--lib"));
    assert!(run.stdout.contains("ok. 1 passed"), "{run:?}");
    assert!(!run.stderr.contains("profile package"), "{run:?}");
}

#[test]
fn tests_can_run_an_object_and_a_plain_build_pays_nothing() {
    let scratch = new_crate("add-tests-object");
    add_saxpy(&scratch, "");
    assert!(scratch.read("Cargo.toml").contains(PROFILE));
    test_on_the_cpu(
        &scratch,
        "let mut x = stream.upload(&[1.0_f32, 2.0])?;
        let mut y = stream.upload(&[10.0_f32, 20.0])?;
        unsafe { saxpy(&stream, launch, 2, 3.0, &mut x, &mut y)? };
        assert_eq!(stream.download(&y)?, [13.0, 26.0]);",
    );

    let tree = stdout_of(scratch.cargo("tree").args(["-eno-dev", "-f{p} [{f}]"]));
    assert!(tree.contains("registry-formats"), "{tree}");
    assert!(
        !tree.contains("registry-cpu") && !tree.contains("[cpu]"),
        "{tree}"
    );
    let check = finish(&mut scratch.cargo("check"));
    assert!(
        check.status == 0 && !check.stderr.contains("profile package"),
        "{check:?}"
    );
}

#[test]
#[ignore = "needs clang"]
fn a_test_of_a_source_is_told_the_line_of_its_fault() {
    let scratch = new_crate("add-tests-source");
    scratch.write(
        "gpu/fill.hip",
        "#include <hip/hip_runtime.h>\n\
         extern \"C\" __global__ void fill(int* y) {\n    atomicAdd(&y[threadIdx.x], 1);\n}\n",
    );
    kernels(scratch.root(), &["add", "gpu"], 0);
    test_on_the_cpu(
        &scratch,
        r#"let done = unsafe { fill(&stream, launch, &mut stream.zeroed::<i32>(1)?) };
        let error = done.and_then(|()| stream.synchronize()).unwrap_err().to_string();
        assert!(error.contains("gpu/fill.hip:3,"), "{error}");"#,
    );
}

#[test]
fn a_members_profile_goes_into_the_root_and_keeps_the_users_settings() {
    let scratch = ScratchCrate::empty("add-tests-member");
    let root = "[workspace]\nmembers = [\"k\"]\nresolver = \"3\"\n\n\
                [workspace.dependencies]\nregistry-runtime = \"0.1\"\n\n\
                [profile.dev.package.\"registry-cpu@0.1.0\"]\nopt-level = 1 # ours\n";
    scratch.write("Cargo.toml", root);
    let dependencies = "[dependencies]\nregistry-runtime.workspace = true # shared\n";
    scratch.write("k/Cargo.toml", format!("{PACKAGE}{dependencies}"));
    scratch.write("k/src/lib.rs", "");
    add_saxpy(&scratch, "k");

    let added = "debug-assertions = false\noverflow-checks = false\n";
    assert_eq!(scratch.read("Cargo.toml"), format!("{root}{added}"));
    let member = scratch.read("k/Cargo.toml");
    let for_tests = "[dev-dependencies]\n\
                     registry-runtime = { workspace = true, features = [\"cpu\"] }\n";
    assert!(
        member.contains(dependencies) && member.contains(for_tests),
        "{member}"
    );
    assert!(!member.contains("profile"), "{member}");
}

#[test]
fn the_feature_is_turned_on_only_where_tests_lack_it() {
    let scratch = ScratchCrate::empty("add-tests-features");
    scratch.write("src/lib.rs", "");
    let plain = "[workspace]\n[dependencies]\nregistry-runtime = \"0.1\"\n";
    let after_add = |more: &str| {
        scratch.write("Cargo.toml", format!("{PACKAGE}{plain}{more}"));
        scratch.copy(&fixture("saxpy/gfx1100.hsaco"), "k.hsaco");
        kernels(scratch.root(), &["add", "k.hsaco"], 0);
        scratch.remove("kernels.lock");
        scratch.read("Cargo.toml")
    };

    let manifest = after_add("[features]\nemulate = [\"registry-runtime/cpu\"]\n");
    assert!(!manifest.contains("dev-dependencies"), "{manifest}");
    let manifest = after_add("[dev-dependencies]\nregistry-runtime = \"0.1\" # why\n");
    let expected = "registry-runtime = { version = \"0.1\", features = [\"cpu\"] } # why\n";
    assert!(manifest.contains(expected), "{manifest}");
}

#[test]
#[cfg(unix)]
fn a_root_that_cannot_be_written_gets_a_warning_with_the_lines_to_add() {
    let scratch = ScratchCrate::empty("add-tests-full-disk");
    let root = "[workspace]\nmembers = [\"k\"]\n".to_owned() + &"# padding\n".repeat(10_000);
    scratch.write("Cargo.toml", &root);
    scratch.write("k/Cargo.toml", PACKAGE);
    scratch.write("k/src/lib.rs", "");
    scratch.copy(&fixture("saxpy/gfx1100.hsaco"), "k/k.hsaco");

    // Past this limit a write fails as on a full disk. Only the root's manifest is so long.
    let script = "trap '' XFSZ; ulimit -f 64; exec \"$0\" add k.hsaco";
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", script, env!("CARGO_BIN_EXE_cargo-kernels")]);
    let run = finish(limited.current_dir(scratch.root().join("k")));
    assert!(run.status == 0 && run.stderr.contains(PROFILE), "{run:?}");
    assert_eq!(scratch.read("Cargo.toml"), root);
}
