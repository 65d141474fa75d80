//! The parts of HIP, one by one.

use super::*;

#[test]
fn every_thread_of_a_three_dimensional_grid_knows_its_place() {
    for stream in streams() {
        let (grid, block) = ([2, 3, 4], [5, 3, 2]);
        let places =
            |[x, y, z]: [u32; 3]| (0..x * y * z).map(move |i| [i % x, i / x % y, i / x / y]);
        let each = |index| places(block).map(move |thread| [thread, index, block, grid]);
        let expected: Vec<u32> = places(grid).flat_map(each).flatten().flatten().collect();
        // SAFETY: there are twelve numbers for each thread.
        let out = output(&stream, expected.len(), |out| unsafe {
            kernels::coordinates(&stream, Launch::new(grid, block), out)
        });
        assert_eq!(out, expected);
    }
}

#[test]
fn a_padded_struct_between_small_arguments_arrives_whole_in_each_thread() {
    for stream in streams() {
        let line = kernels::Line {
            steps: 200,
            slope: 0.25,
            offsets: [1, -2, 300],
        };
        // SAFETY: there is an offset and an element for each thread.
        let out = output(&stream, 3, |out| unsafe {
            kernels::by_value(&stream, one_block(3), -1, line, true, out)
        });
        assert_eq!(out, [-101.0, -98.0, -400.0]);
    }
}

#[test]
fn kernels_are_found_through_namespaces_template_values_and_overloads() {
    for stream in streams() {
        let launch = one_block(3);
        // SAFETY: each writes at most one element for each thread.
        unsafe {
            assert_eq!(
                output(&stream, 3, |out| kernels::ramp(&stream, launch, out)),
                [0, -3, -6]
            );
            assert_eq!(
                output(&stream, 3, |out| kernels::fill_i32(&stream, launch, out)),
                [1; 3]
            );
            assert_eq!(
                output(&stream, 3, |out| kernels::fill_f32(&stream, launch, out)),
                [2.0; 3]
            );
            let one = 0x3c00u16.to_le_bytes();
            let out = output(&stream, 1, |out| {
                kernels::spelt_oddly(&stream, launch, [0], [0.0, 10.0], one, out)
            });
            assert_eq!(out, [16.0]);
            kernels::no_arguments(&stream, launch).unwrap();
        }
    }
}

#[test]
fn device_variables_have_their_first_value_and_keep_what_either_side_writes() -> Result<()> {
    for stream in streams() {
        let function = kernels::USE_VARIABLES.load(stream.device())?;
        assert_eq!(function.read_global::<u32>(&stream, "tickets")?, 100);
        // SAFETY: the kernel takes any weights, and writes one element for each of three threads.
        let out = unsafe {
            function.write_global(&stream, "weights", &[1.0f32, 10.0, 100.0])?;
            output(&stream, 3, |out| {
                kernels::use_variables(&stream, one_block(3), out)
            })
        };
        // The lanes may take their tickets in any order.
        let mut tickets = [out[0], out[1] / 10.0, out[2] / 100.0];
        tickets.sort_by(f32::total_cmp);
        assert_eq!(tickets, [100.0, 101.0, 102.0]);
        assert_eq!(function.read_global::<u32>(&stream, "tickets")?, 103);
        // SAFETY: the one thread writes one element.
        let seen = output(&stream, 1, |out| unsafe {
            kernels::read_tickets(&stream, one_block(1), out)
        });
        assert_eq!(seen, [103], "another kernel of the file shares them");
    }
    Ok(())
}

#[test]
fn dynamic_shared_arrays_are_one_memory_apart_from_the_static() {
    for stream in streams() {
        let count = 16_000;
        // SAFETY: there is LDS for `count` words, and an element for each thread.
        let out = output(&stream, 2, |out| unsafe {
            kernels::both_kinds_of_shared(&stream, one_block(2).dynamic_lds(count * 4), count, out)
        });
        assert_eq!(out, [1_015_999, 1_015_998]);
    }
}

#[test]
fn vector_types_have_their_arithmetic() {
    for stream in streams() {
        // SAFETY: there is one aligned vector for the one thread.
        let out = output(&stream, 1, |data| unsafe {
            stream.upload_into(&[[-4.0, 4.0, 6.0, 8.0]], &mut *data)?;
            kernels::vectors(&stream, one_block(1), data)
        });
        assert_eq!(out, [[-1.0, -3.0, -2.0, -2.0]]);
    }
}

#[test]
fn halves_round_and_overflow_as_binary16() {
    for stream in streams() {
        // Each result is 6x - 3x. The third x is a tie, which goes to the even 1.
        let values = [0.5, -2.0, 1.0 + 1.0 / 2048.0, 20_000.0];
        // SAFETY: both buffers have an element for each thread.
        let out = output(&stream, 4, |out| unsafe {
            kernels::halves(&stream, one_block(4), &stream.upload(&values)?, out)
        });
        assert_eq!(out[..3], [0x3e00, 0xc600, 0x4200]);
        // 6x overflows, unless a GPU fuses it with the subtraction and so reaches 60,000.
        assert!(out[3] == 0x7c00 || out[3] == 0x7b53, "{out:x?}");
    }
}

#[test]
fn math_is_within_a_few_units_of_the_last_place() {
    for stream in streams() {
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
        let out = output(&stream, 14, |out| unsafe {
            kernels::math(&stream, one_block(1), x, out)
        });
        for (found, &expected) in out.into_iter().zip(expected.as_flattened()) {
            assert_computed(found, expected, 4.0 * f32::EPSILON * expected);
        }
    }
}

#[test]
fn bits_are_counted_as_rust_counts_them() {
    for stream in streams() {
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
            let out = output(&stream, 6, |out| unsafe {
                kernels::bits(&stream, one_block(1), x, out)
            });
            assert_eq!(out, expected);
        }
    }
}

#[test]
fn each_atomic_has_its_effect() -> Result<()> {
    for stream in streams() {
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
    }
    Ok(())
}

#[test]
fn launches_are_checked_against_the_gpu_code_s_limits() -> Result<()> {
    for stream in streams() {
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
    }
    Ok(())
}
