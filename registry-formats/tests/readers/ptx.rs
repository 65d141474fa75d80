use registry_formats::ptx::{PtxKernel, kernels};

fn parse(body: &str) -> Vec<PtxKernel> {
    kernels(format!(".version 8.0\n{body}").as_bytes()).unwrap()
}

/// `OFFSET:TYPE` for each parameter, and then the total size.
fn layout(params: &[&str]) -> String {
    let kernel = &kernels(test_builders::ptx(&[("k", params)]).as_bytes()).unwrap()[0];
    let params = kernel
        .params
        .iter()
        .map(|param| format!("{}:{param} ", param.offset));
    format!("{}= {}", params.collect::<String>(), kernel.size())
}

#[test]
fn parameters_are_aligned_but_the_total_is_not_rounded() {
    assert_eq!(layout(&[".u64", ".u16"]), "0:u64 8:u16 = 10");
    assert_eq!(
        layout(&[".u8", ".f32", ".s16", ".f64", ".b32"]),
        "0:u8 4:f32 8:s16 16:f64 24:b32 = 28"
    );
    assert_eq!(
        layout(&[".u32", ".align 16 .b8 [48]", ".b8 [3]"]),
        "0:u32 16:[u8; 48] 64:[u8; 3] = 67"
    );
    assert_eq!(
        layout(&[".u8", ".v2 .f32", ".u16 [0x2][010]"]),
        "0:u8 8:[u8; 8] 16:[u8; 32] = 48"
    );
    assert_eq!(layout(&[]), "= 0");
}

#[test]
fn a_pointers_alignment_is_its_pointees() {
    let params = [
        ".u32",
        ".u64 .ptr .align 1",
        ".u8",
        ".u64 .ptr.global.align 64",
    ];
    assert_eq!(layout(&params), "0:u32 8:ptr 16:u8 24:ptr = 32");
}

#[test]
fn entries_are_found_in_every_spelling() {
    let found = parse(
        ".visible .entry a(\r\n\t.param .u32 a_param_0\r\n)\r\n.maxntid 128, 1, 1\r\n{ ret; }\r\n\
         .weak .entry $b() { ret; } .entry c { ret; }\n\
         .entry\td ( // one\n .param /* two */ .align 8 .b8 p [ 16 ] ) {}",
    );
    let found: Vec<_> = found
        .iter()
        .map(|kernel| (&*kernel.name, kernel.size()))
        .collect();
    assert_eq!(found, [("a", 4), ("$b", 0), ("c", 0), ("d", 16)]);
}

#[test]
fn comments_strings_functions_and_declarations_are_not_kernels() {
    let found = parse(
        "// .entry commented(\n/* .entry\n.entry blocked( */\n.file 1 \"/src/*/my .entry x.cu\"\n\
         .func helper(.param .u32 x) {}\n.extern .entry declared(.param .u32 x);\n.entry_point\n\
         // /* not a block\n.file 2 \"http://x\" /* // */ .entry real() {}\n/* .entry unclosed(",
    );
    assert_eq!(
        Vec::from_iter(found.iter().map(|kernel| &kernel.name)),
        ["real"]
    );
}

#[test]
fn a_kernels_digest_covers_what_it_reaches_and_no_more() {
    let module = r#".version 8.0 .target sm_90 .address_size 64 .file 1 "a{.cu"
        .pragma "all";
        .const .b8 table[2] = {1, 2};
        .global .u64 pointers[1] = {generic(table)};
        .global .u32 unused = 7;
        .func (.param .b32 r) inner();
        .func outer() { call inner; }
        .func (.param .b32 r) inner() { ld.u64 %rd1, [pointers]; add.s32 %r1, %r1, 11; }
        .visible .entry a() .pragma "own"; { { call outer; } $L__BB3_1: $L__BB3_2: bra $L__BB3_1; }
        .visible .entry b() { mov.u32 %r1, 22; } // note
    "#;
    let digests = |text: &str| {
        let text = text.as_bytes();
        registry_formats::ptx::code_digests(text, &kernels(text).unwrap()).of_kernels
    };
    for (old, new, changed) in [
        ("11", "12", [true, false]),
        ("{1, 2}", "{1, 3}", [true, false]),
        ("own", "other", [true, false]),
        ("bra $L__BB3_1", "bra $L__BB3_2", [true, false]),
        ("22", "23", [false, true]),
        ("\"all", "\"none", [true, true]),
        ("= 7", "= 8", [false, false]),
        ("BB3", "BB4", [false, false]),
        ("note", "remark", [false, false]),
        ("8.0", "8.1", [false, false]),
    ] {
        let (was, now) = (digests(module), digests(&module.replace(old, new)));
        assert_eq!([was[0] != now[0], was[1] != now[1]], changed, "{old}");
    }
}

#[test]
fn a_parameter_that_is_not_understood_is_an_error_that_quotes_no_ptx() {
    for param in [
        ".param .secret x)",
        ".param .align 3 .b8 secret[4])",
        ".param .align 0 .b8 secret[4])",
        ".param .b8 secret[])",
        ".param .b64 secret[4294967295])",
        ".reg .u32 secret)",
        ".param .u32 secret",
    ] {
        let text = format!(".version 8.0\n.entry k(.param .u32 a, {param}");
        let message = kernels(text.as_bytes()).unwrap_err().to_string();
        assert!(
            message.starts_with("kernel `k`: the form of parameter 2"),
            "{message}"
        );
        assert!(!message.contains("secret"), "{message}");
    }
}

/// The offsets are those that ptxas gives.
#[test]
fn rarer_parameters_lie_where_the_assembler_puts_them() {
    let with_references = [".u32", ".texref", ".u32", ".surfref", ".u32"];
    assert_eq!(
        layout(&with_references),
        "0:u32 4:ref 4:u32 8:ref 8:u32 = 12"
    );
    assert_eq!(
        layout(&[".u8", ".align 8U .b8 [16U]", ".b8 [0b11]"]),
        "0:u8 8:[u8; 16] 24:[u8; 3] = 27"
    );
    assert_eq!(
        layout(&[".u8", ".align 1 .u64", ".u8", ".align 2 .u32 [3]"]),
        "0:u8 8:u64 16:u8 20:[u8; 12] = 32"
    );
    for (target, align, size, offset) in [
        ("sm_62", 256, 256, 0),
        ("sm_70", 256, 256, 160),
        ("sm_80", 64, 64, 32),
        ("sm_89", 256, 4352, 160),
        ("sm_89", 256, 4353, 0),
        ("sm_90a", 64, 64, 48),
        ("sm_90", 256, 8192, 240),
        ("sm_100f", 256, 256, 0),
        ("sm_120", 64, 64, 0),
    ] {
        let entry = format!(".entry k(.param .align {align} .b8 p[{size}]) {{}}");
        let found = parse(&format!(".target {target}, debug\n{entry}"));
        assert_eq!(found[0].params[0].offset, offset, "{target}");
    }
}
