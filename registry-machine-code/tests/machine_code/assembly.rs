//! Hand-written code: real kernels whose metadata is false, and one case for each rule.

use std::fs;

use registry_machine_code::Kind::{F32, Integer};
use registry_machine_code::{Kind, Reason, Uses};
use registry_model::layout::{POINTER, Slot, VALUE};
use test_support::corpus;

use crate::objects::{
    BareClaim, READ, WRITTEN, assemble, claims, for_each_object, kernels, plain_descriptor,
    text_section,
};

/// The claims of a kernel of A8, each under the name of the argument at its offset.
fn named_claims(file: &str) -> Vec<(String, u32, Kind, String)> {
    let object = fs::read(corpus("A8").join(file)).unwrap();
    let kernel = &kernels(&object)[0];
    let mut named = Vec::new();
    for claim in kernel.uses().unwrap().claims {
        let slot = kernel
            .arguments
            .iter()
            .find(|slot| slot.offset == claim.offset);
        let name = slot.and_then(|slot| slot.name).unwrap_or_default();
        named.push((name.to_owned(), claim.offset, claim.kind, claim.proof.text));
    }
    named
}

#[test]
#[ignore = "needs the corpus"]
fn a_read_only_buffer_is_written_and_an_integer_is_a_float() {
    let claims = named_claims("gfx942/layer_norm.co");
    let find = |name| claims.iter().find(|claim| claim.0 == name).unwrap();
    let (_, offset, kind, proof) = find("OutResidualBuffer");
    assert_eq!((*offset, *kind), (0x70, WRITTEN));
    assert_eq!(proof, "buffer_store_dwordx4 v[176:179], v212, s[32:35]");
    let (_, _, kind, proof) = find("epsilon");
    assert_eq!(*kind, F32);
    assert!(proof.starts_with("v_add_f32"));
}

#[test]
#[ignore = "needs the corpus"]
fn scalar_atomics_write() {
    let mut claims = named_claims("gfx942/all_reduce.co");
    claims.retain(|(_, _, kind, proof)| *kind == WRITTEN && proof.starts_with("s_atomic_inc"));
    assert_eq!(claims.len(), 8, "{claims:?}");
}

#[test]
#[ignore = "needs the corpus"]
fn a_pointer_reaches_into_padding() {
    let claims = named_claims("gfx950/fmha_v3_bwd/bwd_hd128_dq_shuffle_group.co");
    for offset in [176, 192] {
        let claim = claims.iter().find(|claim| claim.1 == offset).unwrap();
        assert_eq!(claim.2, READ);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_assembly_is_followed_to_a_write() {
    let mut count = 0;
    for_each_object("A8", 25, |object| {
        let kernel = &kernels(object)[0];
        let uses = kernel.uses().unwrap();
        count += usize::from(uses.claims.iter().any(|claim| claim.kind == WRITTEN));
    });
    assert!(count > 90, "{count} of 101");
}

/// An object of gfx90a code that starts with the first 32 bytes of its arguments in `s[8:15]`.
fn object_with(body: &str) -> Vec<u8> {
    let body = body.replace("; ", "\n");
    let source = format!("s_load_dwordx8 s[8:15], s[0:1], 0\n{body}\ns_endpgm\n");
    let folder = tempfile::tempdir().unwrap();
    fs::read(assemble(folder.path(), "gfx90a", &source)).unwrap()
}

fn follow(body: &str, arguments: &[(u32, u32, &'static str)]) -> Result<Uses, Reason> {
    let object = object_with(body);
    let mut slots = Vec::new();
    for &(offset, size, kind) in arguments {
        slots.push(Slot {
            offset,
            size,
            kind,
            name: None,
        });
    }
    let target = "gfx90a".parse().unwrap();
    registry_machine_code::uses(target, text_section(&object), &plain_descriptor(), &slots)
}

/// The claims about a struct of 32 bytes.
fn struct_claims(body: &str) -> Vec<BareClaim> {
    claims(&follow(body, &[(0, 32, VALUE)]).unwrap())
}

const STORE: &str = "global_store_dword v[2:3], v0, off";
const FIRST_AS_ADDRESS: &str = "v_mov_b32 v2, s8; v_mov_b32 v3, s9";
const SECOND_AS_ADDRESS: &str = "v_mov_b32 v2, s10; v_mov_b32 v3, s11";

#[test]
#[ignore = "needs llvm-22"]
fn lanes_that_were_switched_off_keep_their_values() {
    let inside = format!("{FIRST_AS_ADDRESS}; s_and_saveexec_b64 s[4:5], vcc; {SECOND_AS_ADDRESS}");
    assert_eq!(
        struct_claims(&format!("{inside}; {STORE}")),
        [(8, 8, WRITTEN)]
    );
    assert_eq!(
        struct_claims(&format!("{inside}; s_or_b64 exec, exec, s[4:5]; {STORE}")),
        []
    );
}

#[test]
#[ignore = "needs llvm-22"]
fn all_paths_must_agree() {
    let body = format!("{FIRST_AS_ADDRESS}; s_cbranch_scc0 2; {SECOND_AS_ADDRESS}; {STORE}");
    assert_eq!(struct_claims(&body), []);
    let body = format!("{FIRST_AS_ADDRESS}; s_cbranch_scc0 2; {FIRST_AS_ADDRESS}; {STORE}");
    assert_eq!(struct_claims(&body), [(0, 8, WRITTEN)]);
}

#[test]
#[ignore = "needs llvm-22"]
fn only_the_metadata_tells_the_terms_of_a_sum_apart() {
    let body = "s_add_u32 s4, s8, s10; s_addc_u32 s5, s9, s11; s_load_dword s6, s[4:5], 0";
    assert_eq!(struct_claims(body), []);
    let uses = follow(body, &[(0, 8, VALUE), (8, 8, POINTER)]).unwrap();
    assert_eq!(claims(&uses), [(8, 8, READ)]);
}

#[test]
#[ignore = "needs llvm-22"]
fn conflicting_uses_cancel() {
    let float = "v_add_f32 v1, s8, v0";
    let integer = "s_mul_i32 s4, s8, s2";
    assert_eq!(struct_claims(float), [(0, 4, F32)]);
    assert_eq!(struct_claims(integer), [(0, 4, Integer)]);
    assert_eq!(struct_claims(&format!("{float}; {integer}")), []);
}

#[test]
#[ignore = "needs llvm-22"]
fn a_spilled_scalar_is_followed_until_its_register_is_written() {
    let spill = "v_writelane_b32 v9, s9, 3; v_writelane_b32 v9, s10, 4";
    let reload = "v_readlane_b32 s4, v9, 3; v_add_f32 v1, s4, v0";
    assert_eq!(struct_claims(&format!("{spill}; {reload}")), [(4, 4, F32)]);
    assert_eq!(
        struct_claims(&format!("{spill}; v_mov_b32 v9, 0; {reload}")),
        []
    );
}

#[test]
#[ignore = "needs llvm-22"]
fn calls_and_indexed_writes_make_registers_unknown() {
    for writes in ["s_swappc_b64 s[30:31], s[4:5]", "s_movreld_b32 s2, s3"] {
        assert_eq!(
            struct_claims(&format!("{writes}; v_add_f32 v1, s8, v0")),
            []
        );
    }
}

#[test]
#[ignore = "needs llvm-22"]
fn undeclared_bytes_count_if_used_and_not_if_loaded() {
    let uses = follow("s_add_u32 s4, s8, s11; s_mov_b32 s5, s12", &[(0, 1, VALUE)]).unwrap();
    assert_eq!(uses.used, [0..4, 12..16]);
    let [word] = &uses.undeclared[..] else {
        panic!("{uses:?}");
    };
    assert_eq!((word.offset, word.size), (12, 4));
    assert_eq!(word.proof.at, registry_machine_code::Position::Offset(8));
    assert_eq!(word.proof.text, "s_add_u32 s4, s8, s11");
}

#[test]
#[ignore = "needs llvm-22"]
fn a_long_branch_is_followed() {
    let jump = "s_getpc_b64 s[4:5]; here:; s_add_u32 s4, s4, there-here; s_addc_u32 s5, s5, 0";
    let body =
        format!("{jump}; s_setpc_b64 s[4:5]; s_mul_i32 s4, s8, s2; there:; v_add_f32 v1, s9, v0");
    assert_eq!(struct_claims(&body), [(4, 4, F32)]);
}

#[test]
#[ignore = "needs llvm-22"]
fn what_cannot_be_followed_has_a_reason() {
    let cases = [
        ("s_setpc_b64 s[8:9]", Reason::IndirectJump { offset: 8 }),
        (".long 0xffffffff", Reason::UnknownInstruction { offset: 8 }),
        ("s_branch -2", Reason::StrayBranch { offset: 8 }),
        ("s_branch 100", Reason::StrayBranch { offset: 8 }),
    ];
    for (body, reason) in cases {
        assert_eq!(follow(body, &[]), Err(reason), "{body}");
    }
    assert!(follow("s_branch 1; .long 0xffffffff", &[]).is_ok());
}

#[test]
#[ignore = "needs llvm-22"]
fn bytes_are_unused_only_if_no_path_can_read_them() {
    let on_one_path = "s_cbranch_scc0 past; s_mov_b32 s9, 0; past:; v_mov_b32 v0, s9";
    let stepping = "again:; s_load_dword s2, s[0:1], 0; s_add_u32 s0, s0, 4; s_cbranch_scc0 again";
    for (body, expected) in [
        ("s_nop 0", &[(0, 48)][..]),
        ("v_mov_b32 v0, s9", &[(0, 4), (8, 40)]),
        ("s_mov_b32 s9, 0; v_mov_b32 v0, s9", &[(0, 48)]),
        ("s_cmov_b32 s9, 0; v_mov_b32 v0, s9", &[(0, 4), (8, 40)]),
        (on_one_path, &[(0, 4), (8, 40)]),
        ("global_load_dword v1, v0, s[0:1] offset:40", &[(0, 40)]),
        // The address of the arguments goes where it is not followed.
        ("v_mov_b32 v0, s0", &[]),
        ("s_add_u32 s0, s0, s2", &[]),
        ("s_swappc_b64 s[30:31], s[4:5]", &[]),
        ("s_movrels_b32 s2, s8", &[]),
        (stepping, &[]),
    ] {
        let slot = Slot {
            offset: 0,
            size: 48,
            kind: VALUE,
            name: None,
        };
        let (target, object) = ("gfx90a".parse().unwrap(), object_with(body));
        let code = text_section(&object);
        let unused = registry_machine_code::unused(target, code, &plain_descriptor(), &[slot]);
        let unused = Vec::from_iter(unused.unwrap().iter().map(|it| (it.offset, it.size)));
        assert_eq!(unused, expected, "{body}");
    }
}
