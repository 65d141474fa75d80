use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::Index;
use registry_formats::cubin::{Cubin, CubinKernel, target_of};
use registry_formats::fatbin;
use test_builders::cubin;
use test_support::{ScratchCrate, corpus, stdout_of};

use crate::{patched, seeded};

/// The offset of `e_shoff`, and then of `e_shnum`, which `e_shstrndx` follows.
const TABLE_AT: usize = 40;
const COUNT_AT: usize = 60;

fn two_kernels(code_of_b: &[u8]) -> Vec<u8> {
    let with_texture = [(0, 4), (0xffff, 0), (4, 1)];
    cubin(
        90,
        &[("a", &with_texture, b"a"), ("b", &[(48, 8192)], code_of_b)],
    )
}

/// `OFFSET:SIZE` for each parameter.
fn layout(kernel: &CubinKernel) -> String {
    let params = kernel.params.iter();
    Vec::from_iter(params.map(|it| format!("{}:{}", it.offset, it.size))).join(" ")
}

fn layouts(bytes: &[u8]) -> Vec<String> {
    let kernels = Cubin::parse(bytes).unwrap().kernels;
    Vec::from_iter(
        kernels
            .iter()
            .map(|it| format!("{} {}", it.name, layout(it))),
    )
}

fn error(bytes: &[u8]) -> String {
    Cubin::parse(bytes).err().unwrap().to_string()
}

fn section_table(bytes: &[u8]) -> usize {
    u64::from_le_bytes(bytes[TABLE_AT..][..8].try_into().unwrap()) as usize
}

#[test]
fn kernels_are_read_however_the_sections_are_counted() {
    let bytes = two_kernels(b"b");
    let expected = ["a 0:4 4:0 4:1", "b 48:8192"];
    assert_eq!(layouts(&bytes), expected);
    assert_eq!(target_of(&bytes), Some(90));

    // The first section's `sh_size` and `sh_link` stand in for the header's fields.
    let [count, names] = [bytes[COUNT_AT], bytes[COUNT_AT + 2]];
    let extended = patched(&bytes, COUNT_AT, &[0, 0, 0xff, 0xff]);
    let fields = [count, 0, 0, 0, 0, 0, 0, 0, names];
    let extended = patched(&extended, section_table(&bytes) + 32, &fields);
    assert_eq!(layouts(&extended), expected);
}

#[test]
fn a_digest_covers_the_kernel_and_the_functions_but_no_other_kernel() {
    let digests = |bytes: &[u8]| Cubin::parse(bytes).unwrap().code_digests().of_kernels;
    let old = two_kernels(b"b");
    let helper = old.windows(6).position(|it| it == b"helper").unwrap();
    for (new, changed) in [
        (two_kernels(b"longer code"), [false, true]),
        (patched(&old, helper, b"H"), [true, true]),
    ] {
        let (was, now) = (digests(&old), digests(&new));
        assert_eq!([was[0] != now[0], was[1] != now[1]], changed);
    }
}

#[test]
fn what_no_assembler_writes_is_refused() {
    let overlapping = cubin(90, &[("k", &[(0, 8), (4, 4)], b"")]);
    assert!(error(&overlapping).starts_with("kernel `k`: its parameters do not follow"));
    assert!(error(&cubin(90, &[("k\"\x1b", &[], b"")])).contains("no identifier"));
    let long = "k".repeat(70_000);
    assert!(error(&cubin(90, &[(&long, &[], b"")])).contains("the length of a name"));

    // A hundred more headers of the one large section.
    let mut bytes = cubin(90, &[("k", &[], &[0; 50_000])]);
    let header = bytes[section_table(&bytes) + 3 * 64..][..64].repeat(100);
    bytes.extend(header);
    bytes[COUNT_AT] += 100;
    assert!(error(&bytes).contains("over the limit of 16"));
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn overwritten_bytes_never_cause_a_panic(patches in prop::collection::vec(any::<(Index, u8)>(), 1..5)) {
        let mut bytes = two_kernels(b"b");
        for (place, byte) in patches {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Ok(read) = Cubin::parse(&bytes) {
            prop_assert_eq!(read.code_digests().of_kernels.len(), read.kernels.len());
        }
    }
}

/// A compute capability, a kernel's name, and its layout.
type Row = (u32, String, String);

fn by_cuobjdump(dump: &str) -> BTreeSet<Row> {
    let mut rows = BTreeSet::new();
    for of_cubin in dump.split("\narch = sm_").skip(1) {
        let digits = of_cubin.split(|c: char| !c.is_ascii_digit()).next();
        let sm = digits.unwrap().parse().unwrap();
        // Only a kernel has a limit of registers.
        let sections = of_cubin
            .split("\n.nv.")
            .filter(|it| it.contains("EIATTR_MAXREG_COUNT"));
        for section in sections.filter_map(|it| it.strip_prefix("info.")) {
            let mut params = BTreeMap::new();
            for line in section.lines().filter(|line| line.contains("Ordinal")) {
                let [ordinal, offset, size] = ["Ordinal", "Offset", "Size"].map(|key| {
                    let digits = line.split_once(key).unwrap().1.split_whitespace().nth(1);
                    u32::from_str_radix(&digits.unwrap()[2..], 16).unwrap()
                });
                params.insert(ordinal, format!("{offset}:{size}"));
            }
            let name = section.lines().next().unwrap().to_owned();
            rows.insert((sm, name, Vec::from_iter(params.into_values()).join(" ")));
        }
    }
    rows
}

/// Holds each cubin of a library for which `is_wanted` against cuobjdump, and returns how many
/// layouts that were.
fn compare_with_cuobjdump(id: &str, is_wanted: impl Fn(&fatbin::Fatbin<'_>) -> bool) -> usize {
    let library = std::fs::read(corpus(id)).unwrap();
    let scratch = ScratchCrate::empty(&format!("cubins-{id}"));
    let mut count = 0;
    for fatbin in fatbin::scan(&library)
        .unwrap()
        .iter()
        .filter(|it| is_wanted(it))
    {
        let mut ours = BTreeSet::new();
        fatbin.read_cubins(|entry, cubin| {
            for kernel in cubin.unwrap().kernels {
                ours.insert((entry.sm, kernel.name.clone(), layout(&kernel)));
            }
        });
        // cuobjdump's Linux build reads no DLL.
        scratch.write("one.fatbin", fatbin.bytes);
        let mut command = Command::new(corpus("cuobjdump"));
        let dump = stdout_of(command.arg("-elf").arg(scratch.root().join("one.fatbin")));
        assert_eq!(ours, by_cuobjdump(&dump), "{id}: {fatbin:?}");
        count += ours.len();
    }
    count
}

#[test]
#[ignore = "needs the corpus"]
fn the_layouts_of_nvjpegs_cubins_are_cuobjdumps() {
    assert_eq!(compare_with_cuobjdump("N3", |_| true), 10 * 249);
}

#[test]
#[ignore = "needs the large corpus"]
fn large_library_has_cuobjdumps_layouts_where_it_has_no_ptx() {
    let has_only_cubins = |it: &fatbin::Fatbin<'_>| it.ptx_entries().is_empty() && it.lto == 0;
    assert!(compare_with_cuobjdump("N6", has_only_cubins) > 0);
}
