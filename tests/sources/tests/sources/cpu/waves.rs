//! Threads that wait for each other.

use super::*;

/// The message of a launch that must fail.
#[track_caller]
fn fault(launch: impl FnOnce(&Stream, &mut Buffer<u32>) -> Result<()>) -> String {
    let stream = Device::cpu().unwrap().stream().unwrap();
    launch(&stream, &mut stream.zeroed(64).unwrap())
        .unwrap_err()
        .to_string()
}

/// The places of the last two calls of `function` in `waves.hip`.
fn last_two_calls(function: &str) -> String {
    let lines = include_str!("../../../kernels/waves.hip").lines().zip(1..);
    let calls: Vec<u32> = lines
        .filter(|(text, _)| text.contains(function))
        .map(|line| line.1)
        .collect();
    let [.., first, second] = calls[..] else {
        panic!("{calls:?}")
    };
    format!("kernels/waves.hip:{first} and kernels/waves.hip:{second}")
}

#[test]
fn shuffles_stay_within_their_width() {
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
        let out = output(256, |stream, out| unsafe {
            kernels::shuffles(stream, one_block(64), width, out)
        });
        assert_eq!(out, expected, "width {width}");
    }
}

#[test]
fn votes_and_barriers_leave_out_threads_that_have_ended_or_do_not_exist() {
    // SAFETY: there are five elements for each thread.
    let out = output(200, |stream, out| unsafe {
        kernels::votes(stream, one_block(40), out)
    });
    for (i, found) in out.chunks(5).enumerate() {
        let expected = match i {
            _ if i % 4 == 3 => [0; 5],
            _ if wave_size() == 64 => [0x22_2222_2222, 1, 1, 10, 64],
            ..32 => [0x2222_2222, 1, 1, 10, 32],
            _ => [0x22, 0, 1, 10, 32],
        };
        assert_eq!(found, expected, "thread {i}");
    }
}

#[test]
fn a_wave_may_spin_until_a_later_one_has_run() {
    let wave = wave_size();
    // SAFETY: there is a flag, and an element for each thread of the first wave.
    let out = output(wave as usize, |stream, out| unsafe {
        kernels::wait_for_a_later_wave(stream, one_block(2 * wave), &mut stream.zeroed(1)?, out)
    });
    assert_eq!(out, vec![7; wave as usize]);
}

#[test]
fn on_the_cpu_spinning_for_a_later_block_is_an_error_and_no_hang() {
    // SAFETY: the kernel uses one element.
    let message = fault(|stream, count| unsafe {
        kernels::wait_for_a_later_block(stream, Launch::new([2], [4]), count)
    });
    assert!(
        message.contains("in block [0, 0, 0], thread 0 spins"),
        "{message}"
    );
}

#[test]
fn on_the_cpu_whole_waves_may_meet_at_different_barriers() {
    // SAFETY: there is an element for each thread before the split.
    let out = output(32, |stream, out| unsafe {
        kernels::barrier_in_each_branch(stream, one_block(64), 32, out)
    });
    assert_eq!(out, [9; 32]);
}

#[test]
fn on_the_cpu_a_barrier_that_divides_a_wave_is_an_error_that_names_both_lines() {
    // SAFETY: there is an element for each thread.
    let message = fault(|stream, out| unsafe {
        kernels::barrier_in_each_branch(stream, one_block(64), 40, out)
    });
    let expected = format!(
        "threads 32 and 40 of one wave wait at different barriers, {}",
        last_two_calls("__syncthreads()")
    );
    assert!(message.contains(&expected), "{message}");
    // The abandoned threads leave nothing behind.
    on_the_cpu_whole_waves_may_meet_at_different_barriers();
}

#[test]
fn on_the_cpu_shuffles_in_both_branches_are_an_error_and_no_guess() {
    // SAFETY: there is an element for each thread.
    let message =
        fault(|stream, out| unsafe { kernels::shuffle_in_each_branch(stream, one_block(64), out) });
    assert!(
        message.contains(&format!("shuffles or votes, {}", last_two_calls("__shfl("))),
        "{message}"
    );
}
