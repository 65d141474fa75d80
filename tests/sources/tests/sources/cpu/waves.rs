//! Threads that wait for each other.

use super::*;

#[test]
fn shuffles_stay_within_their_width() {
    for stream in streams() {
        for width in [8, 32] {
            let sources = (0..64).flat_map(|i| {
                let place = i % width;
                let (up, down) = (
                    if place < 2 { i } else { i - 2 },
                    if place + 2 < width { i + 2 } else { i },
                );
                [i - place + 3, up, down, i ^ 5]
            });
            let expected: Vec<i64> = sources
                .map(|source| (1 << 40) + i64::from(source))
                .collect();
            // SAFETY: there are four elements for each thread.
            let out = output(&stream, 256, |out| unsafe {
                kernels::shuffles(&stream, one_block(64), width, out)
            });
            assert_eq!(out, expected, "width {width}");
        }
    }
}

#[test]
fn votes_and_barriers_leave_out_threads_that_have_ended_or_do_not_exist() {
    for stream in streams() {
        // SAFETY: there are five elements for each thread.
        let out = output(&stream, 200, |out| unsafe {
            kernels::votes(&stream, one_block(40), out)
        });
        for (i, found) in out.chunks(5).enumerate() {
            let expected = match i {
                _ if i % 4 == 3 => [0; 5],
                _ if wave_size(&stream) == 64 => [0x22_2222_2222, 1, 1, 10, 64],
                ..32 => [0x2222_2222, 1, 1, 10, 32],
                _ => [0x22, 0, 1, 10, 32],
            };
            assert_eq!(found, expected, "thread {i}");
        }
    }
}

#[test]
fn a_wave_may_spin_until_a_later_one_has_run() {
    for stream in streams() {
        let wave = wave_size(&stream);
        // SAFETY: there is a flag, and an element for each thread of the first wave.
        let out = output(&stream, wave as usize, |out| unsafe {
            kernels::wait_for_a_later_wave(
                &stream,
                one_block(2 * wave),
                &mut stream.zeroed(1)?,
                out,
            )
        });
        assert_eq!(out, vec![7; wave as usize]);
    }
}

#[test]
fn the_blocks_of_a_cooperative_launch_may_wait_for_each_other() {
    for stream in streams() {
        let launch = Launch::new([5], [4]).cooperative();
        // SAFETY: the kernel uses one element.
        let arrived = output(&stream, 1, |arrived| unsafe {
            kernels::wait_for_a_later_block(&stream, launch, arrived)
        });
        assert_eq!(arrived, [5]);
    }
}

#[test]
fn on_the_cpu_whole_waves_may_meet_at_different_barriers() {
    for stream in streams() {
        // SAFETY: there is an element for each thread before the split.
        let out = output(&stream, 64, |out| unsafe {
            kernels::barrier_in_each_branch(&stream, one_block(128), 64, out)
        });
        assert_eq!(out, [9; 64]);
    }
}

#[test]
fn the_two_warps_of_a_wave_may_shuffle_in_different_branches() {
    for stream in streams() {
        // SAFETY: there is an element for each thread.
        let out = output(&stream, 64, |out| unsafe {
            kernels::shuffle_in_each_warp(&stream, one_block(64), out)
        });
        assert_eq!(out[..32], [(0..32).sum::<u32>() + 3; 32]);
        // Only the first lane has a lane 31 further on.
        assert_eq!(out[32..35], [0b11 + 63, 0b11 + 33, 0b11 + 34]);
    }
}

#[test]
fn some_lanes_may_shuffle_among_themselves_before_the_warp_meets_again() {
    for stream in streams() {
        // SAFETY: there is an element for each thread.
        let out = output(&stream, 32, |out| unsafe {
            kernels::shuffle_among_some(&stream, one_block(32), out)
        });
        let expected = (0..32).map(|lane| if lane % 3 == 1 { 7 } else { lane });
        assert_eq!(out, Vec::from_iter(expected));
    }
}

#[test]
fn the_lanes_of_a_warp_share_volatile_memory_with_no_barrier() {
    for stream in streams() {
        // SAFETY: one thread writes one element.
        let sum = output(&stream, 1, |sum| unsafe {
            kernels::sum_in_lockstep(&stream, one_block(32), sum)
        });
        assert_eq!(sum, [(0..64).sum::<u32>()]);
    }
}
