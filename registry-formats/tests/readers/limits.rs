//! Hostile files cost little: each test runs in a process with capped memory and processor time.

use std::process::Command;

use registry_formats::{limits, ptx};
use registry_model::{pattern, text};
use test_builders::{
    Arg, CodeObject, Compression, Fatbin, Kernel, Value, bundle, compressed_bundle,
};

use crate::{assert_refused, kernels_in, patched};

/// Runs the calling test again with 256 MiB and 20 seconds, and only there runs `body`.
fn capped(body: impl FnOnce()) {
    if std::env::var_os("CAPPED").is_some() {
        return body();
    }
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "ulimit -v 262144 && ulimit -t 20 && exec \"$@\"",
        "sh",
    ]);
    command.arg(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]);
    // glibc would reserve 128 MiB of address space for the test's thread.
    let report = test_support::stdout_of(command.env("CAPPED", "1").env("MALLOC_ARENA_MAX", "1"));
    assert!(report.contains(" 1 passed"), "{report}");
}

fn object(kernel: Kernel) -> Vec<u8> {
    CodeObject::new("gfx1100").kernel(kernel).build()
}

/// A zstd frame that decodes to 128 KiB of zeros for each 4 bytes.
fn zstd_bomb(blocks: usize) -> Vec<u8> {
    let mut frame = b"\x28\xb5\x2f\xfd\x00\x88".to_vec();
    frame.extend([0x02, 0x00, 0x10, 0x00].repeat(blocks - 1));
    frame.extend([0x03, 0x00, 0x10, 0x00]);
    frame
}

fn compressed_ptx(flags: u64, stream: &[u8], claimed: u64) -> Vec<u8> {
    Fatbin::new()
        .entry(1, 90, flags, stream, Some(claimed))
        .build()
}

#[test]
fn a_claimed_size_allocates_nothing() {
    capped(|| {
        // Data that does not compress, so that a claim of 1 GiB is within every limit.
        let step = |x: &u32| Some(x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
        let noise: Vec<u8> = std::iter::successors(Some(1), step)
            .map(|x| (x >> 24) as u8)
            .take(600_000)
            .collect();
        let lz4 = Compression::Lz4.apply(&noise);
        assert_refused(
            &compressed_ptx(0x2000, &lz4, 1 << 30),
            "does not decode to the stated",
        );
        assert_refused(
            &compressed_ptx(0x2000, &lz4, u64::MAX),
            "over the limit of 2147483648",
        );
        for compression in [Compression::Zlib, Compression::Zstd] {
            let packed = compressed_bundle(&noise, 3, compression);
            let claiming = |size: u64| patched(&packed, 16, &size.to_le_bytes());
            assert_refused(&claiming(1 << 30), "does not decode to the stated");
            assert_refused(&claiming(1 << 40), "over the limit of 2147483648");
        }
    });
}

#[test]
fn a_bomb_is_refused_whether_or_not_it_admits_its_size() {
    capped(|| {
        let bomb = zstd_bomb(8192);
        assert_refused(
            &compressed_ptx(0x8000, &bomb, 1 << 30),
            "over the limit of 2048",
        );
        assert_refused(&compressed_ptx(0x8000, &bomb, 1000), "does not decode");
    });
}

#[test]
fn counts_and_names_past_their_limits_are_refused() {
    capped(|| {
        assert_refused(
            &patched(&bundle(&[]), 24, &[0xff; 8]),
            "entries is over the limit",
        );
        let nils = |count: usize| {
            Value::Raw(
                [
                    &[0xdd][..],
                    &(count as u32).to_be_bytes(),
                    &vec![0xc0; count],
                ]
                .concat(),
            )
        };
        let many_args = Kernel::new("k").key(".args", nils(limits::ARGUMENTS + 1));
        assert_refused(&object(many_args), "number of arguments is over the limit");
        let note = Value::map([("amdhsa.kernels", nils(limits::KERNELS + 1))]).encode();
        assert_refused(
            &CodeObject::new("gfx1100").note(&note).build(),
            "number of kernels is over",
        );
        let claimed_args =
            Kernel::new("k").key(".args", Value::Raw(vec![0xdd, 0xff, 0xff, 0xff, 0xff]));
        assert_refused(&object(claimed_args), "the data ends");
        let far_arg = Kernel::new("k")
            .arg(Arg::value(u32::MAX, 8))
            .kernarg_size(8);
        assert_refused(&object(far_arg), "argument segment of");
        let long = "n".repeat(limits::NAME_BYTES + 1);
        assert_refused(
            &object(Kernel::new(&long)),
            "length of a name is over the limit",
        );

        let module = |name: &str, params: &[&str]| {
            Fatbin::new()
                .ptx(
                    90,
                    &test_builders::ptx(&[(name, params)]),
                    Compression::None,
                )
                .build()
        };
        assert_refused(&module(&long, &[]), "length of a name is over the limit");
        assert_refused(
            &module("k", &[".b8 [2000000]"]),
            "size of the parameters is over",
        );
        assert_refused(
            &module("k", &vec![".u8"; limits::ARGUMENTS + 1]),
            "number of parameters",
        );
    });
}

#[test]
fn files_beyond_the_largest_real_ones_are_read() {
    capped(|| {
        let kernels = (0..5000).map(|index| Kernel::new(&format!("k{index}")).pointer());
        let bytes = CodeObject::new("gfx942")
            .kernels(kernels)
            .note_per_kernel()
            .build();
        assert_eq!(kernels_in(&bytes).unwrap().len(), 5000);
        let wide = (0..1000).fold(Kernel::new(&"n".repeat(20_000)), |kernel, _| {
            kernel.pointer()
        });
        assert_eq!(kernels_in(&object(wide)).unwrap().len(), 1);
    });
}

#[test]
fn deep_nesting_needs_no_stack() {
    capped(|| {
        let deep = Value::Raw([vec![0x91; 2_000_000], vec![0xc0]].concat());
        assert_eq!(
            kernels_in(&object(Kernel::new("k").key(".deep", deep))).unwrap(),
            ["gfx1100 k"]
        );
    });
}

#[test]
fn one_entry_cannot_be_listed_many_times_over() {
    capped(|| {
        let large = object(Kernel::new("k").code(&[0; 100_000]));
        let mut bytes = bundle(&[("gfx1100", &large), ("gfx1101", b"x")]);
        let row = |id: &[u8]| {
            bytes
                .windows(id.len())
                .position(|window| window == id)
                .unwrap()
                - 49
        };
        let (first, second) = (row(b"gfx1100"), row(b"gfx1101"));
        bytes.copy_within(first..first + 16, second);
        assert_refused(&bytes, "the entries overlap");
    });
}

#[test]
fn repeated_near_misses_take_linear_time() {
    capped(|| {
        for magic in [
            &b"CCOB"[..],
            b"__CLANG_OFFLOAD_BUNDLE__",
            b"\x7fELF\x02\x01\x01\x40",
        ] {
            assert_eq!(
                kernels_in(&[b"x", &magic.repeat(50_000)[..]].concat()),
                Ok(vec![])
            );
        }
        for piece in ["/**/", "\".entry\"", ".entry_", "/ ", "// .entry "] {
            let text = format!(".version 8.0 {} .entry_", piece.repeat(50_000));
            assert_eq!(ptx::kernels(text.as_bytes()), Ok(vec![]), "{piece}");
        }
        let name = "a".repeat(60_000);
        assert!(!pattern::matches(&format!("{}b", "*a".repeat(50)), &name));
        let near = format!("{name}b");
        assert!(text::closest(&name, [&*near]).is_some());
    });
}
