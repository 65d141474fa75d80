//! The parts of HIP, one by one.

use registry_runtime::ErrorKind;

use super::*;

#[test]
fn every_thread_of_a_three_dimensional_grid_knows_its_place() {
    let (grid, block) = ([2, 3, 4], [5, 3, 2]);
    let places = |[x, y, z]: [u32; 3]| (0..x * y * z).map(move |i| [i % x, i / x % y, i / x / y]);
    let each = |index| places(block).map(move |thread| [thread, index, block, grid]);
    let expected: Vec<u32> = places(grid).flat_map(each).flatten().flatten().collect();
    // SAFETY: there are twelve numbers for each thread.
    let out = output(expected.len(), |stream, out| unsafe {
        kernels::coordinates(stream, Launch::new(grid, block), out)
    });
    assert_eq!(out, expected);
}

#[test]
fn a_padded_struct_between_small_arguments_arrives_whole_in_each_thread() {
    let line = kernels::Line {
        steps: 200,
        slope: 0.25,
        offsets: [1, -2, 300],
    };
    // SAFETY: there is an offset and an element for each thread.
    let out = output(3, |stream, out| unsafe {
        kernels::by_value(stream, one_block(3), -1, line, true, out)
    });
    assert_eq!(out, [-101.0, -98.0, -400.0]);
}

#[test]
fn kernels_are_found_through_namespaces_template_values_and_overloads() {
    let launch = one_block(3);
    // SAFETY: each writes at most one element for each thread.
    unsafe {
        assert_eq!(
            output(3, |stream, out| kernels::ramp(stream, launch, out)),
            [0, -3, -6]
        );
        assert_eq!(
            output(3, |stream, out| kernels::fill_i32(stream, launch, out)),
            [1; 3]
        );
        assert_eq!(
            output(3, |stream, out| kernels::fill_f32(stream, launch, out)),
            [2.0; 3]
        );
        let one = 0x3c00u16.to_le_bytes();
        let out = output(1, |stream, out| {
            kernels::spelt_oddly(stream, launch, [0], [0.0, 10.0], one, out)
        });
        assert_eq!(out, [16.0]);
        kernels::no_arguments(&stream(), launch).unwrap();
    }
}

#[test]
fn device_variables_have_their_first_value_and_keep_what_either_side_writes() -> Result<()> {
    let stream = stream();
    let function = kernels::USE_VARIABLES.load(stream.device())?;
    assert_eq!(function.read_global::<u32>(&stream, "tickets")?, 100);
    // SAFETY: the kernel takes any weights, and writes one element for each of three threads.
    let out = unsafe {
        function.write_global(&stream, "weights", &[1.0f32, 10.0, 100.0])?;
        output(3, |stream, out| {
            kernels::use_variables(stream, one_block(3), out)
        })
    };
    assert_eq!(out, [100.0, 1010.0, 10200.0]);
    assert_eq!(function.read_global::<u32>(&stream, "tickets")?, 103);
    let variable = function.global::<u32>("only_on_the_gpu");
    let expected = (!is_on_gpu()).then_some(ErrorKind::NotFound);
    assert_eq!(variable.err().map(|error| error.kind()), expected);
    Ok(())
}

#[test]
fn dynamic_shared_arrays_are_one_memory_apart_from_the_static() {
    let count = 16_000;
    // SAFETY: there is LDS for `count` words, and an element for each thread.
    let out = output(2, |stream, out| unsafe {
        kernels::both_kinds_of_shared(stream, one_block(2).dynamic_lds(count * 4), count, out)
    });
    assert_eq!(out, [1_015_999, 1_015_998]);
}

#[test]
fn vector_types_have_their_arithmetic() {
    // SAFETY: there is one aligned vector for the one thread.
    let out = output(1, |stream, data| unsafe {
        stream.upload_into(&[[-4.0, 4.0, 6.0, 8.0]], &mut *data)?;
        kernels::vectors(stream, one_block(1), data)
    });
    assert_eq!(out, [[-1.0, -3.0, -2.0, -2.0]]);
}

#[test]
fn halves_round_and_overflow_as_binary16() {
    // Each result is 6x - 3x. The third x is a tie, which goes to the even 1.
    let values = [0.5, -2.0, 1.0 + 1.0 / 2048.0, 20_000.0];
    // SAFETY: both buffers have an element for each thread.
    let out = output(4, |stream, out| unsafe {
        kernels::halves(stream, one_block(4), &stream.upload(&values)?, out)
    });
    assert_eq!(out[..3], [0x3e00, 0xc600, 0x4200]);
    // 6x overflows, unless a GPU fuses it with the subtraction and so reaches 60,000.
    assert!(
        out[3] == 0x7c00 || is_on_gpu() && out[3] == 0x7b53,
        "{out:x?}"
    );
}

#[test]
fn math_is_the_host_s() {
    let x = 2.5f32;
    let expected = [
        [
            x.sqrt(),
            x.sqrt().recip(),
            x.exp(),
            x.exp(),
            x.ln(),
            x.log2(),
            x.sin(),
        ],
        [2.0, 7.25, 1.0, x.sqrt(), x.exp2(), 1.0, x],
    ];
    // SAFETY: the one thread writes fourteen results.
    let out = output(14, |stream, out| unsafe {
        kernels::math(stream, one_block(1), x, out)
    });
    for (found, &expected) in out.into_iter().zip(expected.as_flattened()) {
        assert_computed(found, expected, 4.0 * f32::EPSILON * expected);
    }
}

#[test]
fn bits_are_counted_as_rust_counts_them() {
    for x in [0u32, 1, 0x0012_3400, u32::MAX] {
        let first = if x == 0 { 0 } else { x.trailing_zeros() + 1 };
        let high = (u64::from(x).pow(2) >> 32) as u32;
        let expected = [
            x.count_ones(),
            x.leading_zeros(),
            first,
            x.reverse_bits(),
            high,
            (x as f32).to_bits(),
        ];
        // SAFETY: the one thread writes six results.
        let out = output(6, |stream, out| unsafe {
            kernels::bits(stream, one_block(1), x, out)
        });
        assert_eq!(out, expected);
    }
}

#[test]
fn each_atomic_has_its_effect() -> Result<()> {
    let stream = stream();
    let (mut ints, mut sum) = (stream.zeroed(6)?, stream.zeroed(1)?);
    let mut words = stream.upload(&[1 << 31, 0, 0, 0])?;
    // SAFETY: these are the lengths that the kernel uses.
    unsafe {
        kernels::atomics(
            &stream,
            Launch::new([2], [50]),
            &mut ints,
            &mut words,
            &mut sum,
        )?
    };
    assert_eq!(stream.download(&ints)?, [-4950, -94, 99, 200, 99, 1]);
    let squares = (0..100).fold(0, |all, i| all ^ (i * i));
    assert_eq!(
        stream.download(&words)?,
        [0xf_ffff, squares, 100 % 7, 7 - 100 % 7]
    );
    assert_eq!(stream.download(&sum)?, [50.0]);
    Ok(())
}

#[test]
fn on_the_cpu_using_more_dynamic_lds_than_was_given_is_an_error() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeroed(2)?;
    let mut launch = |words: u32, bytes: u32| {
        let launch = one_block(2).dynamic_lds(bytes);
        // SAFETY: there is an element for each thread, and the CPU device has room for the words.
        unsafe { kernels::both_kinds_of_shared(&stream, launch, words, &mut out) }
    };
    for (words, bytes) in [(8, 0), (8, 4), (8, 31), (16_000, 1024)] {
        let error = launch(words, bytes).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidLaunch, "{error}");
        let message = error.to_string();
        assert!(message.contains("`both_kinds_of_shared`"), "{error}");
        assert!(message.contains("`Launch::dynamic_lds`"), "{error}");
        let used = format!("at least {} bytes", words * 4);
        assert!(bytes == 0 || message.contains(&used), "{error}");
        launch(words, words * 4)?;
    }
    Ok(())
}

#[test]
fn launches_are_checked_against_the_gpu_code_s_limits() -> Result<()> {
    let stream = stream();
    let (a, mut c) = (stream.zeroed(1)?, stream.zeroed(1)?);
    // `__launch_bounds__` allows 256 threads, and the tiles take 2 KiB of the 64.
    for launch in [
        Launch::new([1], [32, 16]),
        Launch::new([1], [16, 16]).dynamic_lds(63 * 1024),
    ] {
        // SAFETY: matrices of size zero have no element to touch, and nothing may run.
        let error = unsafe { kernels::matmul(&stream, launch, 0, &a, &a, &mut c) }.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidLaunch, "{error}");
    }
    Ok(())
}

#[test]
fn on_the_cpu_a_kernel_with_no_host_build_says_how_to_get_one() {
    let error = kernels::GPU_ONLY
        .load(&Device::cpu().unwrap())
        .map(drop)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoCode);
    assert!(error.to_string().contains("`cpu = true`"), "{error}");
}
