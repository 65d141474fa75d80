//! The example with nvJPEG's real DLLs, through real HIP on the test device.

use std::path::Path;
use std::process::Command;
use std::{fs, ptr};

use registry_build::Audit;
use registry_runtime::{Device, Launch};
use replace::{Replacer, kernels};
use test_device::{Hip, Output, TestDevice, hip};
use test_support::{corpus, stdout_of};

const UCHAR2: &str = "_ZN6nvjpeg33dctQuantInvJpegKernelMultiChannelI6uchar2Li1ELi32ELi8EEEvNS_24InvDctParamsMultiChannelE";
const USHORT2: &str = "_ZN6nvjpeg33dctQuantInvJpegKernelMultiChannelI7ushort2Li1ELi32ELi8EEEvNS_24InvDctParamsMultiChannelE";

fn here() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn run(target: &str, release: &str, args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_replace"));
    TestDevice::new(Hip::V6, &[target]).output(command.arg(corpus(release)).args(args))
}

/// Each dispatch's phase, blocks and block, once its argument bytes have been checked.
fn phases(output: &Output) -> Vec<(&str, [u32; 3], [u32; 3])> {
    assert!(output.status.success(), "{}", output.stderr);
    assert_eq!(output.loads.len(), 1, "all phases come from one module");
    let dispatches = output
        .dispatches
        .iter()
        .inspect(|d| assert_eq!(d.kernarg[..168], Vec::from_iter(0..168)));
    dispatches
        .map(|d| {
            (
                d.kernel.strip_prefix("inverse_dct").unwrap(),
                d.blocks(),
                d.block,
            )
        })
        .collect()
}

/// Compiles the stand-in with `from` changed to `to`.
fn compile_edited(from: &str, to: &str, object: &Path) {
    let source = fs::read_to_string(here().join("native/dct.hip")).unwrap();
    assert!(source.contains(from));
    let edited = tempfile::NamedTempFile::new().unwrap();
    fs::write(&edited, source.replace(from, to)).unwrap();
    let flags = "-x hip -nogpuinc -nogpulib --offload-device-only --no-gpu-bundle-output -O2 --offload-arch=gfx1100";
    stdout_of(
        Command::new("clang-19")
            .args(flags.split(' '))
            .arg(edited.path())
            .arg("-o")
            .arg(object),
    );
}

#[test]
fn the_table_comes_from_the_lock_with_no_dll() {
    let originals = kernels::INVERSE_DCT.originals();
    assert_eq!(originals.len(), 2);
    // What d4r's own script gives for the second fatbin of nvJPEG 12.4.
    let hashes = |o: &registry_runtime::Original| (o.ptx_hash, o.fatbin_hash, o.fatbin_size);
    assert!(
        originals
            .iter()
            .any(|o| hashes(o) == (0x2c8f3680c5a39839, 0x707d2767a3c1954a, 179_064))
    );
    assert_eq!(
        (
            kernels::INVERSE_DCT.members(),
            kernels::INVERSE_DCT.args_size()
        ),
        (vec!["inverse_dct"], 168)
    );
}

#[test]
fn the_phases_of_each_object_add_up_the_argument() -> registry_runtime::Result<()> {
    let words: [u64; 21] = std::array::from_fn(|index| 1_000_003 * (index as u64 + 1).pow(5));
    // Each of 15 blocks has 8 rows of 32 threads, and thread x adds the word x % 21.
    let sum = 15 * 8 * (0..32).map(|x| words[x % 21]).sum::<u64>();
    let kernel = kernels::INVERSE_DCT.untyped();
    assert_eq!(kernel.code().len(), 5);
    for code in kernel.code() {
        let device = Device::cpu_as(code.target())?;
        let function = kernel.select().variant(code.variant()).load(&device)?;
        let replacer = Replacer::new(device.clone(), None);
        let args = [words.as_ptr().cast_mut().cast()];
        let geometry = Launch::new([5, 3], [32, 8]);
        // The second launch shows that the first phase clears the sum.
        for _ in 0..2 {
            // SAFETY: the stand-in takes any 168 bytes, and the CPU device ignores the stream.
            unsafe { replacer.launch(function, geometry, ptr::null_mut(), args.as_ptr())? };
        }
        let expected = match code.variant() {
            Some("fp8") => sum & 0xff,
            _ => sum,
        };
        let found: u64 = function.read_global(&device.stream()?, "sum")?;
        assert_eq!(found, expected, "{code:?}");
    }
    Ok(())
}

#[test]
fn the_program_prints_the_sum() {
    let bytes = Vec::from_iter(0..168_u8);
    let word = |x: usize| u64::from_le_bytes(bytes[8 * (x % 21)..][..8].try_into().unwrap());
    let sum = (0..32)
        .map(word)
        .fold(0, u64::wrapping_add)
        .wrapping_mul(15 * 8);
    let printed = stdout_of(&mut Command::new(env!("CARGO_BIN_EXE_replace")));
    assert!(
        printed.ends_with(&format!("the sum is {sum:#x}\n")),
        "{printed}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn it_builds_with_both_real_dlls_and_their_pins_hold() {
    let manifest = fs::read_to_string(here().join("Cargo.toml")).unwrap();
    let metadata = &manifest
        [manifest.find("[package.metadata").unwrap()..manifest.find("[dependencies]").unwrap()];
    let scratch = test_support::ScratchCrate::new(
        "replace-with-dlls",
        &metadata.replace("optional = true", ""),
    );
    scratch.copy_folder(&here().join("native"), "native");
    scratch.copy(&here().join("kernels.lock"), "kernels.lock");
    scratch.copy(&corpus("N2"), "vendor/12.4/nvjpeg64_12.dll");
    scratch.copy(&corpus("N3"), "vendor/13.3/nvjpeg64_13.dll");

    stdout_of(&mut scratch.cargo("build"));
    let report = Audit::new(scratch.root()).run().unwrap();
    assert!(report.findings().is_empty(), "{report}");
}

#[test]
#[ignore = "needs the corpus"]
fn each_release_is_recognised_in_one_fatbin_and_only_for_the_replaced_kernel() {
    for release in ["N2", "N3"] {
        let dll = fs::read(corpus(release)).unwrap();
        let fatbins = registry_formats::fatbin::scan(&dll).unwrap();
        let replaced = |name| {
            let fatbins = fatbins.iter();
            Vec::from_iter(
                fatbins.filter(|f| kernels::REGISTRY.find_replacement(name, f.bytes).is_some()),
            )
        };
        assert_eq!((replaced(UCHAR2).len(), replaced(USHORT2).len()), (1, 0));

        let ptx = replaced(UCHAR2)[0].ptx_entries()[0].decode().unwrap();
        assert!(
            str::from_utf8(&ptx)
                .unwrap()
                .contains(&format!(".entry {USHORT2}("))
        );
        assert!(kernels::REGISTRY.find_replacement(UCHAR2, &ptx).is_some());
    }
    let unpinned = run("gfx1100", "N1", &[]);
    assert!(unpinned.stderr.contains("not a pinned release") && unpinned.dispatches.is_empty());
}

#[test]
#[ignore = "needs the corpus and HIP"]
fn every_phase_gets_all_bytes_and_its_own_geometry() {
    let (prep, main) = (
        ("_prep", [4, 1, 1], [64, 1, 1]),
        ("", [5, 3, 1], [32, 8, 1]),
    );
    for release in ["N2", "N3"] {
        assert_eq!(phases(&run("gfx1100", release, &[])), [prep, main]);
    }
    let post = ("_post1", [2, 1, 1], [32, 1, 1]);
    assert_eq!(phases(&run("gfx1201", "N3", &["fp8"])), [prep, main, post]);
    assert_eq!(
        phases(&run("gfx1100", "N2", &["fast-math"])),
        [("_prep", [4, 1, 1], [128, 1, 1]), main]
    );
}

#[test]
#[ignore = "needs the corpus and HIP"]
fn a_variant_never_falls_back_to_other_code() {
    let output = run("gfx1100", "N2", &["fp8"]);
    assert!(
        !output.status.success() && output.loads.is_empty(),
        "{}",
        output.stderr
    );
    assert!(output.stderr.contains("gfx1201"), "{}", output.stderr);
}

#[test]
#[ignore = "needs the corpus and HIP"]
fn the_callers_own_stream_is_borrowed_and_left_alive() {
    TestDevice::new(Hip::V6, &["gfx90a"]).run(|| {
        let dll = fs::read(corpus("N3")).unwrap();
        let replacer = Replacer::new(Device::open(0).unwrap(), None);
        let fatbins = registry_formats::fatbin::scan(&dll).unwrap();
        let function = fatbins
            .iter()
            .find_map(|f| replacer.find(f.bytes, UCHAR2).unwrap())
            .unwrap();
        let (mut params, mut stream) = ([7u8; 168], ptr::null_mut());
        // SAFETY: the stream is ours, and the stand-in takes any 168 bytes.
        unsafe {
            hip::check(hip::hipStreamCreate(&mut stream));
            replacer
                .launch(
                    function,
                    Launch::new([1], [64]),
                    stream,
                    &params.as_mut_ptr().cast(),
                )
                .unwrap();
            hip::check(hip::hipStreamSynchronize(stream));
            hip::check(hip::hipStreamDestroy(stream));
        }
        let dispatches = test_device::dispatches();
        assert_eq!(dispatches.len(), 2);
        assert!(
            dispatches
                .iter()
                .all(|dispatch| dispatch.kernarg[..168] == params)
        );
    });
}

#[test]
#[ignore = "needs the corpus, HIP and clang"]
fn a_newer_object_is_taken_unless_its_layout_changed() {
    let folder = tempfile::tempdir().unwrap();
    let args = ["", folder.path().to_str().unwrap()];

    compile_edited("at_160;", "at_160[2];", &folder.path().join("wider.hsaco"));
    let refused = run("gfx1100", "N3", &args);
    assert!(!refused.status.success() && refused.loads.is_empty());
    assert!(
        ["wider.hsaco", "176", "168"]
            .iter()
            .all(|part| refused.stderr.contains(part)),
        "{}",
        refused.stderr
    );

    compile_edited(
        "prep_blocks = 4",
        "prep_blocks = 9",
        &folder.path().join("newer.hsaco"),
    );
    let accepted = run("gfx1100", "N3", &args);
    assert_eq!(phases(&accepted)[0], ("_prep", [9, 1, 1], [64, 1, 1]));
    assert!(accepted.stderr.contains("wider.hsaco"));
}
