//! `cargo kernels tensile`, on small libraries that each break one rule, and on real ones.

mod indexed;
mod library;
#[cfg(unix)]
mod real;

use library::{Library, index, mapping, object, shard, single, tensile};
use serde_json::json;
use test_builders::{CodeObject, Compression, Kernel, Value};

const MAPPING: &str = "gfx942/TensileLiteLibrary_lazy_gfx942_Mapping.dat";
const ZLIB_MAPPING: &str = "gfx1100/TensileLiteLibrary_lazy_gfx1100_Mapping.dat.zlib";
const SHARDS: [&str; 2] = [
    "TensileLibrary_HH_gfx942",
    "TensileLibrary_SS_fallback_gfx942",
];

#[test]
fn detects_and_passes_each_layout() {
    let both_xnack = json!(["gfx90a:xnack+", "gfx90a:xnack-"]);
    for (library, layout, targets) in [
        (
            Library::per_architecture(),
            "per-architecture",
            json!(["gfx1100", "gfx942"]),
        ),
        (
            Library::shared_mapping(),
            "shared-mapping",
            json!(["gfx1100", "gfx90a"]),
        ),
        (Library::lazy(""), "lazy", both_xnack.clone()),
        (Library::lazy("gfx90a/"), "lazy", both_xnack),
        (
            Library::single_index(),
            "single-index",
            json!(["gfx1010", "gfx1030", "gfx906"]),
        ),
    ] {
        library.passes(&[]);
        let report = library.report(&[]);
        assert_eq!(
            (&report["layouts"], &report["targets"]),
            (&json!([layout]), &targets)
        );
    }
}

#[test]
fn the_folder_must_exist_and_hold_a_master() {
    let library = Library::empty();
    library.breaks_only(&[], "master", ".", &["none"]);
    let output = tensile(&library.path("absent"), &[]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("absent"));
}

#[test]
fn a_mapping_or_a_shard_needs_its_master() {
    for (library, master) in [
        (
            Library::per_architecture(),
            "gfx942/TensileLibrary_lazy_gfx942.dat",
        ),
        (Library::shared_mapping(), "TensileLibrary_lazy_gfx1100.dat"),
        (Library::lazy(""), "TensileLibrary_lazy_gfx90a.dat"),
    ] {
        library.remove(master);
        library.breaks_only(&[], "master", master, &[]);
    }
}

#[test]
fn a_master_of_hipblaslt_needs_its_mapping() {
    for (library, mapping) in [
        (Library::per_architecture(), MAPPING),
        (
            Library::shared_mapping(),
            "TensileLiteLibrary_lazy_Mapping.dat",
        ),
    ] {
        library.remove(mapping);
        library.breaks_only(&[], "mapping", mapping, &[]);
    }
    let library = Library::per_architecture();
    library.remove(MAPPING);
    assert_eq!(tensile(&library.path("gfx942"), &[]).status.code(), Some(1));
}

#[test]
fn a_compressed_mapping_wins_over_a_plain_one() {
    let library = Library::per_architecture();
    library.write(ZLIB_MAPPING.trim_end_matches(".zlib"), b"stale".to_vec());
    library.passes(&[]);
    library.write(&format!("{MAPPING}.zlib"), b"\xc1".to_vec());
    library.breaks_only(&[], "decodes", &format!("{MAPPING}.zlib"), &[]);
}

#[test]
fn a_compressed_mapping_is_exactly_one_stream() {
    let library = Library::per_architecture();
    library.edit(ZLIB_MAPPING, |bytes| {
        bytes.extend(Compression::Zlib.apply(b"more"))
    });
    library.breaks_only(&[], "decodes", ZLIB_MAPPING, &["trailing bytes"]);
}

#[test]
fn names_in_a_mapping_are_on_disk() {
    let library = Library::per_architecture();
    library.write(MAPPING, mapping(&[SHARDS[0], SHARDS[1], "Lost_gfx942"]));
    library.breaks_only(
        &[],
        "shard",
        "gfx942/Lost_gfx942.dat",
        &["_Mapping.dat names it"],
    );
}

#[test]
fn names_in_a_mapping_end_in_its_architecture() {
    let library = Library::per_architecture();
    library.write("gfx942/Shared.dat", shard("kernelName", &["helper"]));
    library.write(MAPPING, mapping(&[SHARDS[0], SHARDS[1], "Shared"]));
    library.breaks_only(&[], "mapping-suffix", MAPPING, &["`Shared`"]);
}

#[test]
fn a_mapping_names_a_fallback_if_there_is_one() {
    let library = Library::per_architecture();
    library.write(MAPPING, mapping(&SHARDS[..1]));
    library.breaks_only(&[], "fallback", MAPPING, &[SHARDS[1]]);
}

#[test]
fn a_lost_shard_is_named_with_the_index_that_wants_it() {
    for prefix in ["", "gfx90a/"] {
        let library = Library::lazy(prefix);
        let shard = format!("{prefix}TensileLibrary_SS_fallback.dat");
        library.remove(&shard);
        library.breaks_only(&[], "shard", &shard, &["TensileLibrary_lazy_gfx90a.dat"]);
    }
}

#[test]
fn a_lost_code_object_is_named() {
    for (library, file, wanted_by) in [
        (
            Library::per_architecture(),
            "gfx942/TensileLibrary_HH_gfx942.co",
            "HH_gfx942.dat",
        ),
        (
            Library::per_architecture(),
            "gfx942/Kernels.so-000-gfx942.hsaco",
            "helper",
        ),
        (
            Library::shared_mapping(),
            "extop_gfx90a.co",
            "hipblasltExtOpLibrary.dat",
        ),
        (
            Library::lazy(""),
            "TensileLibrary_SS_fallback_gfx90a-xnack+.hsaco",
            "SS_fallback.dat",
        ),
        (
            Library::lazy(""),
            "Kernels.so-000-gfx90a-xnack-.hsaco",
            "helper",
        ),
        (
            Library::single_index(),
            "TensileLibrary_gfx906.co",
            "TensileLibrary.dat",
        ),
        (
            Library::single_index(),
            "Kernels.so-000-gfx906.hsaco",
            "helper",
        ),
    ] {
        library.remove(file);
        library.breaks_only(&[], "object", file, &[wanted_by]);
    }
}

#[test]
fn any_file_that_is_cut_short_or_empty_is_named() {
    let layouts = [
        Library::per_architecture,
        Library::shared_mapping,
        Library::single_index,
    ];
    for library in layouts
        .map(|new| new())
        .into_iter()
        .chain([Library::lazy("")])
    {
        let csv = String::from_utf8(library.run(&["--format", "csv"]).stdout).unwrap();
        let files: Vec<_> = csv
            .lines()
            .filter_map(|row| row.strip_prefix("decodes,"))
            .collect();
        assert_eq!(library.report(&[])["files"], files.len());
        for file in files.iter().map(|row| row.split(',').next().unwrap()) {
            let whole = std::fs::read(library.path(file)).unwrap();
            for len in [whole.len() - 1, 0] {
                library.edit(file, |bytes| bytes.truncate(len));
                library.breaks_only(&[], "decodes", file, &[]);
            }
            library.edit(file, |bytes| *bytes = whole);
        }
    }
}

#[test]
fn a_bad_index_is_refused_with_its_cause() {
    let deep = Value::Raw([vec![0x91; 100_000], vec![0]].concat());
    for (bytes, cause) in [
        (index(vec![], single(7)), "solution 7"),
        (index(vec![], deep), "depth"),
        (
            index(vec![Value::map([("index", 0_u32.into())])], single(0)),
            "no `name`",
        ),
        (
            b"\x82\xa9solutions\xdd\xff\xff\xff\xff".to_vec(),
            "cut short",
        ),
        (
            b"version https://git-lfs.github.com/spec/v1\n".to_vec(),
            "git lfs pull",
        ),
    ] {
        let library = Library::single_index();
        library.write("TensileLibrary.dat", bytes);
        library.breaks_only(&[], "decodes", "TensileLibrary.dat", &[cause]);
    }
}

#[test]
fn a_code_object_must_be_loadable_and_for_the_gpu_in_its_name() {
    let library = Library::lazy("");
    let file = "TensileLibrary_HH_gfx90a-xnack+.hsaco";
    for target in ["gfx908", "gfx90a:xnack-"] {
        library.write(file, object(target, &["source"]));
        library.breaks_only(&[], "object-target", file, &[target]);
    }
    let stripped = CodeObject::new("gfx90a:xnack+")
        .kernel(Kernel::new("source"))
        .without_symtab();
    library.write(file, stripped.build());
    library.breaks_only(&[], "decodes", file, &[".symtab"]);
}

#[test]
fn each_kernel_is_in_an_object_for_its_own_gpu() {
    let library = Library::single_index();
    library.write("TensileLibrary_gfx1030.co", object("gfx1030", &["vega"]));
    library.breaks_only(
        &[],
        "kernel",
        "TensileLibrary.dat",
        &["`navi`", "_gfx1030.co"],
    );

    let library = Library::single_index();
    library.write("TensileLibrary_gfx906.co", object("gfx906", &["vega"]));
    library.breaks_only(&[], "kernel", "TensileLibrary.dat", &["`unused`"]);

    let library = Library::lazy("");
    let file = "TensileLibrary_HH_gfx90a-xnack+.hsaco";
    library.remove(file);
    library.breaks_only(
        &[],
        "kernel",
        "TensileLibrary_HH_gfx90a.dat",
        &["`source`", file],
    );

    let library = Library::shared_mapping();
    library.write("extop_gfx90a.co", object("gfx90a", &["amax"]));
    library.breaks_only(&[], "kernel", "hipblasltExtOpLibrary.dat", &["`softmax`"]);
}

#[test]
fn an_object_with_no_kernels_is_listed_as_empty() {
    let library = Library::shared_mapping();
    let file = "Kernels.so-000-gfx1100.hsaco";
    library.write(file, CodeObject::new("gfx1100").build());
    library.passes(&[]);
    assert_eq!(library.report(&[])["empty_objects"], json!([file]));
    assert!(
        String::from_utf8_lossy(&library.run(&[]).stderr).contains(&format!("{file} is empty"))
    );
}

#[test]
fn a_target_that_is_not_served_names_its_file_and_those_that_are() {
    for (library, file, served) in [
        (
            Library::shared_mapping(),
            "TensileLibrary_lazy_gfx1201.dat",
            "gfx1100, gfx90a",
        ),
        (
            Library::per_architecture(),
            "gfx1201/TensileLibrary_lazy_gfx1201.dat",
            "gfx942",
        ),
        (
            Library::single_index(),
            "TensileLibrary_gfx1201.co",
            "gfx1010",
        ),
    ] {
        library.breaks_only(&["--target", "gfx1201"], "target", file, &[served]);
    }
    Library::single_index().passes(&["--target", "gfx1010", "--target", "gfx906:xnack-"]);
}

#[test]
fn files_for_one_xnack_setting_serve_the_processor_but_not_the_other_setting() {
    for prefix in ["", "gfx90a/"] {
        let library = Library::lazy(prefix);
        for stem in [
            "TensileLibrary_HH_",
            "TensileLibrary_SS_fallback_",
            "Kernels.so-000-",
        ] {
            library.remove(&format!("{prefix}{stem}gfx90a-xnack+.hsaco"));
        }
        library.passes(&["--target", "gfx90a", "--target", "gfx90a:sramecc+:xnack-"]);
        let file = "Kernels.so-000-gfx90a-xnack+.hsaco";
        library.breaks_only(
            &["--target", "gfx90a:xnack+"],
            "target",
            file,
            &["gfx90a:xnack-"],
        );
    }
    let library = Library::shared_mapping();
    let file = "TensileLibrary_HH_gfx90a.co";
    library.write(file, object("gfx90a:xnack-", &["gemm"]));
    library.breaks_only(
        &["--target", "gfx90a:xnack+"],
        "target",
        file,
        &["gfx90a:xnack-"],
    );
}

#[test]
fn text_is_one_line_or_every_violation_on_standard_error() {
    let library = Library::shared_mapping();
    let text = |args: &[&str]| {
        let output = library.run(args);
        let dir = library.path("").display().to_string();
        [output.stdout, output.stderr].map(|bytes| {
            String::from_utf8(bytes)
                .unwrap()
                .replace(dir.trim_end_matches('/'), "DIR")
        })
    };
    let ok = "OK: DIR (shards and one Mapping): 4 solutions and 6 kernels in 12 files, for gfx1100, gfx90a\n";
    assert_eq!(text(&[]), [ok, ""]);
    assert_eq!(text(&["-q"]), ["", ""]);

    library.remove("TensileLibrary_HH_gfx1100.co");
    library.write(
        "TensileLibrary_HH_gfx90a.dat",
        shard("kernelName", &["\x1b[2J"]),
    );
    let violations = r"error[object]: DIR/TensileLibrary_HH_gfx1100.co
  expected: this file, as TensileLibrary_HH_gfx1100.dat has kernels for gfx1100
     found: no such file
error[kernel]: DIR/TensileLibrary_HH_gfx90a.dat
  expected: its 1 kernel for gfx90a in TensileLibrary_HH_gfx90a.co, Kernels.so-000-gfx90a.hsaco
     found: no `\u{1b}[2J`
";
    assert_eq!(text(&["--quiet"]), ["", violations]);

    let [csv, _] = text(&["--format", "csv", "--quiet"]);
    let rows: Vec<_> = csv.lines().collect();
    assert_eq!(
        (rows[0], rows.len()),
        ("topic,case,expected,observed,pass", 3)
    );
    assert!(rows[1].starts_with("object,TensileLibrary_HH_gfx1100.co,") && rows[1].ends_with(",0"));
}
