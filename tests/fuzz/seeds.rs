//! Writes the first inputs for the targets whose formats no fixture has, under the folder given.

use std::path::PathBuf;
use std::{env, fs, io};

use test_builders::{
    Compression, Fatbin, SplitLibrary, Value, bundle, compressed_bundle, cubin, dll, kpack, ptx,
};

fn main() -> io::Result<()> {
    let root = PathBuf::from(env::args_os().nth(1).expect("the corpus folder"));
    let mut seeds: Vec<(&str, Vec<u8>)> = Vec::new();

    let text = ptx(&[
        ("a", &[".u64 .ptr .align 1", ".f32"]),
        ("_Z1b1S", &[".align 8 .b8 [168]"]),
    ]);
    seeds.push(("ptx", format!("{text}/* a */ .file 1 \"b\"").into()));
    let with_a_body = ".version 8.0\n.entry k(.param .align 8 .b8 p[32]) .maxntid 8, 4 {\n\
        mov.b64 s, p; mad.wide.u32 e, %ctaid.z, 8, s; ld.param.b64 a, [e+16];\n\
        ld.param.v2.b32 {n, f}, [p+-0]; cvta.to.global.u64 g, a; mul.f32 x, f, 0f40000000;\n\
        L: setp.lt.s32 t, %tid.x, n; @!t bra L; { st.global.L2::128B.f32 [g+4], x; } }";
    seeds.push(("ptx", with_a_body.into()));
    for compression in [Compression::None, Compression::Lz4, Compression::Zstd] {
        let fatbin = Fatbin::new()
            .ptx(90, &text, compression)
            .cubin(90, b"code")
            .build();
        seeds.extend([("fatbin", dll(&[&fatbin])), ("fatbin", fatbin)]);
    }
    let code = cubin(
        90,
        &[("a", &[(0, 8), (8, 4)], b"a"), ("b", &[(0, 8192)], b"b")],
    );
    let modules = [(1, 90, text.as_bytes()), (2, 90, &code), (2, 90, &code)];
    seeds.push(("fatbin", Fatbin::new().concatenated(&modules).build()));
    seeds.push(("fatbin", Fatbin::new().cubin(90, &code).build()));
    seeds.push(("cubin", code));
    for compression in [Compression::Lz4, Compression::Zlib, Compression::Zstd] {
        let size = (text.len() as u16).to_le_bytes();
        seeds.push((
            "decompress",
            [&size[..], &compression.apply(text.as_bytes())].concat(),
        ));
    }
    for compression in [Compression::Zlib, Compression::Zstd] {
        seeds.push((
            "container",
            compressed_bundle(&bundle(&[("gfx90a", b"x")]), 1, compression),
        ));
    }

    for compression in [Compression::None, Compression::Zstd] {
        let entries = [("k#0", "gfx90a", &b"x"[..]), ("k#1", "gfx942", b"y")];
        seeds.push(("kpack", kpack(&entries, compression)));
    }
    let split = SplitLibrary::new("k", &["k_@GFXARCH@.kpack"])
        .bundles(2)
        .dead_bytes(&bundle(&[]));
    for target in ["container", "kpack"] {
        seeds.extend([(target, split.elf()), (target, split.dll())]);
    }

    let node = |kind: &str, key, value| Value::map([("type", kind.into()), (key, value)]);
    let processor = node(
        "AMDGPU",
        "value",
        node("Processor", "value", "gfx90a".into()),
    );
    let row = Value::map([
        ("predicate", processor),
        ("library", node("Placeholder", "value", "S".into())),
    ]);
    let solution = Value::map([
        ("index", 0.into()),
        ("name", "s".into()),
        ("kernelName", "k".into()),
    ]);
    let operation = Value::map([("func_name", "k".into()), ("co_path", "extop.co".into())]);
    let nested = |value, key| Value::map([(key, value)]);
    let packed = solution.encode();
    let table = [0, 0, packed.len() as u64].map(Value::Uint);
    let indexes = [
        Value::map([
            ("format_version", 2.into()),
            ("solutions_index", Value::array(table)),
            ("solutions_blob", Value::bin(&packed)),
            ("library", node("Single", "index", 0.into())),
        ]),
        Value::map([
            ("solutions", Value::array([solution])),
            ("library", node("Hardware", "rows", Value::array([row]))),
        ]),
        Value::Map(vec![(0.into(), "S".into())]),
        ["S", "Softmax", "gfx90a"]
            .into_iter()
            .fold(Value::array([operation]), nested),
    ];
    seeds.extend(indexes.map(|index| ("tensile", index.encode())));
    let texts = [
        "gfx90a:sramecc+:xnack-",
        "&mut [f32; n * 4]",
        "*const a::B",
        "k[1-8]* 0xAB # c",
    ];
    seeds.extend(texts.map(|text| ("text", text.into())));
    for seed in cpu_tests::fuzz::seeds() {
        seeds.push(("cpu", seed));
    }

    for (number, (target, bytes)) in seeds.into_iter().enumerate() {
        fs::create_dir_all(root.join(target))?;
        fs::write(root.join(target).join(format!("seed-{number}")), bytes)?;
    }
    Ok(())
}
