//! Following parameters through hand-written PTX: a case for each rule.

use proptest::prelude::*;
use registry_formats::ptx::follow::{Followed, follow};
use registry_formats::{limits, ptx};

/// Follows a kernel with one struct of 64 bytes, called `p`. The body starts on line 3.
fn followed(body: &str) -> Followed {
    module(&format!(
        ".entry k(.param .align 8 .b8 p[64]) {{\n{body}\n}}"
    ))
    .remove(0)
}

fn module(text: &str) -> Vec<Followed> {
    let text = format!(".version 8.0\n{text}");
    follow(text.as_bytes(), &ptx::kernels(text.as_bytes()).unwrap())
}

/// Each claim and each other use without its proof, and then the pointers that are read-only.
fn summary(body: &str) -> String {
    let uses = followed(body).uses;
    assert_eq!(uses.unread, None, "{body}");
    let mut parts = Vec::new();
    for claim in &uses.claims {
        parts.push(format!(
            "{}:{} {}",
            claim.offset,
            claim.size,
            claim.kind.name()
        ));
    }
    parts.extend(
        uses.unclaimed()
            .map(|used| format!("{}:{} used", used.offset, used.size)),
    );
    parts.extend((uses.read_only.iter()).map(|offset| format!("{offset} read-only")));
    parts.join(", ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        assert_eq!(summary(body), *expected, "{body}");
    }
}

#[test]
fn a_claim_has_the_line_and_only_the_opcode() {
    let body = "ld.param.b32 %r1, [p+8]; /* a\r\n b */ .loc 1 2 3\r\n\
                .pragma \"a;\"; // c\r\nL: @!%p1 mul.rn.f32 %r2, %r1, 0f40000000;";
    let followed = followed(body);
    let claim = followed.uses.claims[0].to_string();
    assert_eq!(claim, "8:4 f32 by mul.rn.f32 at line 6");
    assert_eq!(claim.parse(), Ok(followed.uses.claims[0].clone()));
    assert_eq!(followed.line, 2);
}

#[test]
fn uses_tell_what_untyped_loads_hold() {
    check(&[
        (
            "ld.param.v2.b32 {a, b}, [p+8]; add.f32 c, a, a; mul.lo.s32 d, b, %tid.x;",
            "8:4 f32, 12:4 integer",
        ),
        (
            "ld.param.b64 w, [p]; mov.b64 {a, b}, w; mov.b32 {l, h}, b; cvt.f32.f16 c, h;",
            "6:2 f16",
        ),
        ("ld.param.b64 w, [p]; fma.rn.f64 x, x, x, w;", "0:8 f64"),
        // Moves, loads and stores have whichever type the compiler likes.
        ("ld.param.f32 a, [p]; st.global.f32 [q], a;", "0:4 used"),
        ("ld.param.b32 a, [p]; setp.lt.s32 t, a, 0;", "0:4 used"),
        ("ld.param.b32 a, [p]; add.s32 b, a, 1;", ""),
        ("ld.param.b32 a, [p]; st.local.b32 [q], a;", ""),
        ("ld.param.b32 a, [p+64]; add.f32 b, a, a;", ""),
    ]);
}

#[test]
fn a_pointer_is_read_only_unless_it_may_reach_a_write() {
    let load = "ld.param.b64 a, [p]; cvta.to.global.u64 g, a;";
    for (rest, expected) in [
        (
            "ld.global.nc.L2::128B.b32 x, [g+-4];",
            "0:8 pointer, 0 read-only",
        ),
        (
            "add.s64 g, g, 4; red.global.add.u32 [g], 1;",
            "0:8 written pointer",
        ),
        ("selp.b64 s, g, q, t; st.global.b32 [s], 1;", "0:8 pointer"),
        ("st.global.b64 [q], g;", "0:8 pointer"),
        (
            "st.param.b64 [param0], g; call.uni f, (param0);",
            "0:8 pointer",
        ),
        ("new.opcode [g], x;", "0:8 pointer"),
        ("mov.b64 s, p; st.global.b64 [q], s;", "0:8 pointer"),
    ] {
        check(&[(&format!("{load} {rest}"), expected)]);
    }
}

#[test]
fn a_declared_pointer_is_claimed_but_not_called_used() {
    let uses = module(".entry k(\n.param .u64 .ptr .align 1 a,\n.param .u64 n) { ret; }")
        .remove(0)
        .uses;
    assert_eq!(uses.claims.len(), 1);
    assert_eq!(uses.claims[0].to_string(), "0:8 pointer by .ptr at line 3");
    assert_eq!((uses.used, uses.read_only), (vec![], vec![0]));
}

#[test]
fn uses_that_conflict_give_no_claim() {
    let pointer = "ld.param.b64 a, [p]; ld.f32 x, [a];";
    check(&[
        (
            &format!("{pointer} cvt.u32.u64 x, a; mul.f32 y, x, x;"),
            "0:8 used",
        ),
        (
            &format!("{pointer} ld.param.f32 v, [p]; mul.f32 y, v, v;"),
            "0:4 used, 0:8 used",
        ),
        // Either could be the pointer.
        (
            "ld.param.v2.b64 {a, b}, [p]; add.s64 c, a, b; ld.b8 x, [c];",
            "0:8 used, 8:8 used",
        ),
        // The register has two jobs.
        (
            "ld.param.b32 a, [p]; ld.global.b32 a, [q]; add.f32 b, a, a;",
            "",
        ),
    ]);
}

#[test]
fn an_array_is_claimed_only_where_its_index_can_be_0() {
    let array = "mov.u32 z, %ctaid.z; mov.b64 s, p; mad.wide.u32 e, z, 8, s; \
                 ld.param.b64 a, [e+16]; st.b8 [a], 1;";
    check(&[
        (array, "16:8 written pointer"),
        (&format!("{array} setp.eq.u32 t, z, 0;"), ""),
        (&array.replace("%ctaid.z", "%ntid.z"), ""),
    ]);
    assert_eq!(Vec::from_iter(followed(array).strides), [(16, 8)]);
}

#[test]
fn the_limits_of_blocks_are_read_whether_or_not_the_body_is() {
    let all = module(
        ".entry a(); .entry a() .maxntid 32, 8 .pragma \"x\"; .minnctapersm 2 { ret; }\n\
         .visible .entry b(.param .u32 n) .reqntid 16,4 { { .reg .b32 n; } }\n\
         .entry c { ] }",
    );
    let uses = Vec::from_iter(all.iter().map(|it| &it.uses));
    let limits = uses.iter().map(|it| (it.max_block_size, it.required_block));
    let expected = [(Some(256), None), (None, Some([16, 4, 1])), (None, None)];
    assert_eq!(Vec::from_iter(limits), expected);
    let unread = uses.iter().map(|it| it.unread.as_deref().unwrap_or("read"));
    let expected = [
        "read",
        "line 3 is not understood",
        "line 4 is not understood",
    ];
    assert_eq!(Vec::from_iter(unread), expected);
}

#[test]
fn a_body_past_the_limit_is_not_followed() {
    let uses = followed(&";".repeat(limits::PTX_TOKENS)).uses;
    assert_eq!(uses.unread.unwrap(), "it has over 4194304 tokens");
}

#[test]
fn a_long_chain_is_followed_against_the_order_of_the_text() {
    let copies = (0..20_000).map(|n| format!("mov.b32 r{n}, r{};", n + 1));
    let body = format!(
        "add.f32 x, r0, r0; {} ld.param.b32 r20000, [p];",
        String::from_iter(copies)
    );
    assert_eq!(summary(&body), "0:4 f32");
}

const OPCODES: &str = "ld.param.b64 ld.param.v2.b32 ld.param.b128 ld.param mov.b64 mov.b8 mov \
    add.s64 sub.s64 mad.wide.u32 shl.b64 shr.u64 shr and.b64 cvt.u8.u64 cvta.to.global.u64 \
    st.b8 add.f32 selp.b64 atom.b32 setp.lt.s64 call";
const OPERANDS: &str = "a b c p %tid.x a.x [p] [p+8] [a] [b+60] [p+-1] [p+0x7fffffffffffffff] \
    {a,b} {a,b,c} {} 8 31 -1 0x8000000000000000 (a) ]";

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn any_body_gives_claims_that_lie_apart_within_the_parameter(
        instructions in prop::collection::vec((
            prop::sample::select(Vec::from_iter(OPCODES.split(' '))),
            prop::collection::vec(prop::sample::select(Vec::from_iter(OPERANDS.split(' '))), 0..4),
        ), 0..12),
    ) {
        let lines = instructions.iter().map(|(opcode, all)| format!("{opcode} {};", all.join(",")));
        let claims = followed(&String::from_iter(lines)).uses.claims;
        prop_assert!(claims.is_sorted_by(|a, b| a.end() <= b.offset));
        prop_assert!(claims.iter().all(|claim| claim.end() <= 64));
    }
}
