//! Results that are the GPU code's own, and that another compilation of the source need not give.

use super::*;

#[test]
fn arguments_are_evaluated_from_left_to_right() {
    for stream in streams() {
        // SAFETY: the one thread writes one element.
        let out = output(&stream, 1, |out| unsafe {
            kernels::argument_order(&stream, one_block(1), out)
        });
        assert_eq!(out, [12]);
    }
}

#[test]
fn a_long_double_is_a_double() {
    for stream in streams() {
        let out = output(&stream, 4, |out| {
            kernels::fill_long_doubles(&stream, 2, out.view_mut(..2)?)
        });
        assert_eq!(out, [0.75, 0.75, 0.0, 0.0]);
    }
}

#[test]
fn fast_math_drops_a_test_for_nan() {
    for stream in streams() {
        // SAFETY: the one thread reads one element, and writes one.
        let out = output(&stream, 1, |out| unsafe {
            kernels::finds_nan(&stream, one_block(1), &stream.upload(&[f32::NAN])?, out)
        });
        assert_eq!(out, [2]);
    }
}

#[test]
fn a_sum_that_assumes_32_lanes_loses_half_of_a_wave_of_64() {
    for stream in streams() {
        // SAFETY: the kernel uses one element.
        let total = output(&stream, 1, |total| unsafe {
            kernels::count_threads_by_32(&stream, one_block(128), total)
        });
        assert_eq!(total, [if wave_size(&stream) == 32 { 128 } else { 64 }]);
    }
}

#[test]
fn each_call_of_a_helper_that_votes_is_a_vote_of_its_own() {
    for stream in streams() {
        // SAFETY: there are two elements for each thread.
        let out = output(&stream, 128, |out| unsafe {
            kernels::vote_twice(&stream, one_block(64), out)
        });
        for (thread, votes) in out.chunks(2).enumerate() {
            let in_the_branch = if thread < 7 { 7 } else { 0 };
            assert_eq!(
                votes,
                [in_the_branch, wave_size(&stream) as i32],
                "thread {thread}"
            );
        }
    }
}

#[test]
fn a_shared_array_of_floats_may_be_used_as_vectors() {
    for stream in streams() {
        let mut vectors =
            Vec::from_iter((0..64).map(|i| [0.0, 0.25, 0.5, 0.75].map(|x| x + i as f32)));
        // SAFETY: both buffers have an aligned vector for each thread.
        let out = output(&stream, 64, |out| unsafe {
            kernels::swap_vectors(&stream, one_block(64), &stream.upload(&vectors)?, out)
        });
        vectors.reverse();
        assert_eq!(out, vectors);
    }
}
