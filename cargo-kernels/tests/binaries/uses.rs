//! `inspect --uses`. What is expected of a fixture follows from its source in `tests/fixtures/src`.

use serde_json::{Value, json};
use test_builders::{CodeObject, Kernel};
use test_support::ScratchCrate;

use crate::{Ran, run, run_in};

fn first_kernel(ran: Ran) -> Value {
    ran.is(0, &[]).json()[0]["code_objects"][0]["kernels"][0].clone()
}

#[test]
fn json_has_each_use_of_saxpy_in_each_family() {
    let expected = json!([
        {"offset": 0, "size": 4, "as": "integer"},
        {"offset": 4, "size": 4, "as": "f32"},
        {"offset": 8, "size": 8, "as": "pointer", "written": false},
        {"offset": 16, "size": 8, "as": "pointer", "written": true},
    ]);
    for object in ["gfx90a", "gfx942", "gfx1030-v4", "gfx1100", "gfx1201"] {
        let line = format!("inspect saxpy/{object}.hsaco --format json");
        let mut kernel = first_kernel(run(&format!("{line} --uses")));
        let uses = kernel.as_object_mut().unwrap().remove("uses");
        assert_eq!(uses.as_ref(), Some(&expected), "{object}");
        // The flag adds that key, and changes no other.
        assert_eq!(kernel, first_kernel(run(&line)));
    }
}

#[test]
fn the_text_draws_the_uses_under_the_arguments() {
    let picture =
        "aaaabbbb cccccccc dddddddd ########\n               iiiiffff pppppppp wwwwwwww\n";
    for flags in ["--uses", "--kernel saxpy"] {
        let ran = run(&format!("inspect containers/plain.hipfb {flags}"));
        ran.is(0, &[picture, "w written pointer", "global_store_"]);
        // The two targets agree, so they share a row.
        assert_eq!(ran.stdout.matches("v_fmac_f32").count(), 1);
    }
    assert!(
        !run("inspect containers/plain.hipfb")
            .stdout
            .contains("iiii")
    );
}

#[test]
fn code_that_cannot_be_followed_has_a_reason_and_no_uses() {
    let folder = ScratchCrate::empty("inspect-uses-unknown");
    let kernel = Kernel::new("k").pointer().code(&[0xff; 8]);
    for (target, reason) in [
        ("gfx803", "the instructions of this processor are not known"),
        ("gfx1100", "unknown instruction at +0x0"),
    ] {
        folder.write("k", CodeObject::new(target).kernel(kernel.clone()).build());
        let listed = first_kernel(run_in(folder.root(), "inspect k --uses --format json"));
        assert_eq!(listed.get("uses"), Some(&Value::Null));
        assert_eq!(listed["uses_reason"], reason);
        run_in(folder.root(), "inspect k --uses").is(0, &[reason]);
    }
}
