//! Whole algorithms, against plain loops. Sizes do not fill their last blocks.

use std::thread;

use super::*;

fn numbers(count: u32) -> impl Iterator<Item = u32> {
    (0..count).map(|i| i.wrapping_mul(2_654_435_761) >> 20)
}

fn floats(count: u32) -> Vec<f32> {
    numbers(count).map(|number| number as f32 / 7.0).collect()
}

#[test]
fn a_kernel_may_call_a_function() {
    for stream in streams() {
        let x = floats(300);
        // SAFETY: both buffers have 300 elements.
        let y = output(&stream, 300, |y| unsafe {
            stream.upload_into(&[0.5; 300], &mut *y)?;
            kernels::saxpy(
                &stream,
                Launch::linear(300, 128),
                300,
                4.0,
                &stream.upload(&x)?,
                y,
            )
        });
        assert_eq!(y, Vec::from_iter(x.iter().map(|x| 4.0 * x + 0.5)));
    }
}

#[test]
fn a_reduction_gives_each_block_s_sum() {
    for stream in streams() {
        let values: Vec<u32> = numbers(2500).collect();
        for block in [wave_size(&stream), 3 * wave_size(&stream), 1024] {
            let expected: Vec<u32> = values
                .chunks(block as usize)
                .map(|chunk| chunk.iter().sum())
                .collect();
            let launch = Launch::linear(2500, block).dynamic_lds(block / 32 * 4);
            // SAFETY: there is a sum for each block, and LDS for each wave.
            let sums = output(&stream, expected.len(), |sums| unsafe {
                kernels::reduce_u32(&stream, launch, 2500, &stream.upload(&values)?, sums)
            });
            assert_eq!(sums, expected, "blocks of {block}");
        }
    }
}

#[test]
fn each_instance_of_a_template_kernel_has_its_own_type() {
    for stream in streams() {
        let values: Vec<f64> = numbers(200)
            .map(|number| f64::from(number) + 0.25)
            .collect();
        // SAFETY: there is a sum for the one block, and LDS for each wave.
        let sums = output(&stream, 1, |sums| unsafe {
            kernels::reduce_f64(
                &stream,
                one_block(256).dynamic_lds(64),
                200,
                &stream.upload(&values)?,
                sums,
            )
        });
        assert_eq!(sums, [values.iter().sum::<f64>()]);
    }
}

#[test]
fn a_transpose_swaps_rows_and_columns() {
    for stream in streams() {
        let (rows, columns) = (37, 50);
        let from = floats(rows * columns);
        let launch = Launch::covering([columns, rows], [16, 16]);
        // SAFETY: both buffers hold the whole matrix, and the block is one tile.
        let to = output(&stream, from.len(), |to| unsafe {
            kernels::transpose(&stream, launch, rows, columns, &stream.upload(&from)?, to)
        });
        let expected = (0..rows * columns).map(|i| from[(i % rows * columns + i / rows) as usize]);
        assert_eq!(to, expected.collect::<Vec<_>>());
    }
}

fn check_matmul(stream: &Stream, n: u32) {
    let a = floats(n * n);
    let b: Vec<f32> = a.iter().rev().map(|value| value - 100.0).collect();
    // SAFETY: each buffer holds a whole matrix, and the block is one tile.
    let c = output(stream, a.len(), |c| unsafe {
        let launch = Launch::covering([n, n], [16, 16]);
        kernels::matmul(
            stream,
            launch,
            n,
            &stream.upload(&a)?,
            &stream.upload(&b)?,
            c,
        )
    });
    let n = n as usize;
    for (i, found) in c.into_iter().enumerate() {
        let products = (0..n).map(|k| a[i / n * n + k] * b[k * n + i % n]);
        // A GPU may fuse any step, and each step rounds by at most half a unit on either side.
        let magnitude: f32 = products.clone().map(f32::abs).sum();
        assert_computed(found, products.sum(), n as f32 * f32::EPSILON * magnitude);
    }
}

#[test]
fn a_tiled_matmul_equals_the_plain_loop() {
    for stream in streams() {
        check_matmul(&stream, 50);
    }
}

#[test]
fn launches_on_several_threads_do_not_share_their_shared_memory() {
    for stream in streams() {
        let device = stream.device();
        thread::scope(|scope| {
            for n in 40..44 {
                scope.spawn(move || check_matmul(&device.stream().unwrap(), n));
            }
        });
    }
}

#[test]
fn a_histogram_by_atomics_counts_every_byte() {
    for stream in streams() {
        let bytes: Vec<u8> = numbers(10_000).map(|number| number as u8).collect();
        let mut expected = vec![0; 256];
        bytes
            .iter()
            .for_each(|&byte| expected[usize::from(byte)] += 1);
        // SAFETY: there are that many bytes, and a count for each value of one.
        let counts = output(&stream, 256, |counts| unsafe {
            kernels::histogram(
                &stream,
                Launch::new([3], [100]),
                10_000,
                &stream.upload(&bytes)?,
                counts,
            )
        });
        assert_eq!(counts, expected);
    }
}
