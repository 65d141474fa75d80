//! What the CPU device says of a kernel's fault.
//!
//! That device checks every access, which is the safety argument for each launch here.

#![allow(clippy::undocumented_unsafe_blocks)]

use std::fs;
use std::path::Path;

use super::*;

/// Such as `kernels/faults.hip:7`, for the line of `file` that ends with `comment`.
fn place(file: &str, comment: &str) -> String {
    let file = format!("kernels/{file}");
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(&file)).unwrap();
    let index = text.lines().position(|line| line.ends_with(comment));
    format!("{file}:{},", index.unwrap() + 1)
}

#[test]
fn an_overrun_names_the_kernel_the_target_the_argument_the_thread_and_the_line() -> Result<()> {
    for stream in cpu_streams() {
        let from = stream.upload(&[1; 128])?;
        let mut to = stream.zeroed(127)?;
        let outcome = unsafe { kernels::copy_each(&stream, one_block(128), &from, &mut to) };
        let target = stream.device().target();
        let start = format!("`copy_each` failed on the CPU device, as {target}: out of bounds");
        let line = place("faults.hip", "copy_each writes");
        let phrases = [&start, "`to`", "thread [127, 0, 0]", &line];
        let error = assert_fails(outcome, ErrorKind::OutOfBounds, &phrases);
        assert!(!error.to_string().contains("help"), "{error}");
        assert_eq!(stream.download(&to)?, [0; 127], "a fault changes nothing");
    }
    Ok(())
}

#[test]
fn a_view_is_held_to_its_own_length_in_each_way_to_launch() -> Result<()> {
    let read = place("faults.hip", "copy_each reads");
    for stream in cpu_streams() {
        let from = stream.upload(&[1; 16])?;
        let mut to = stream.zeroed(16)?;
        let (short, block) = (from.view(4..11)?, one_block(8));
        let outcome = unsafe { kernels::copy_each(&stream, block, short, &mut to) };
        assert_fails(outcome, ErrorKind::OutOfBounds, &["`from`", &read]);

        let function = kernels::COPY_EACH.load(stream.device())?;
        let args = kernels::copy_each::args(&from, to.view_mut(..8)?);
        unsafe { function.launch(&stream, block, &args) }?;
        let outcome = unsafe { function.launch(&stream, one_block(9), &args) };
        assert_fails(outcome, ErrorKind::OutOfBounds, &["`to`"]);
        let outcome = unsafe { function.phase("{}_later")?.launch(&stream, block, &args) };
        assert_fails(
            outcome,
            ErrorKind::OutOfBounds,
            &["`copy_each_later`", "`to`"],
        );
    }
    Ok(())
}

#[test]
fn a_raw_pointer_is_held_to_its_allocation() -> Result<()> {
    for stream in cpu_streams() {
        let from = stream.upload(&[1; 64])?;
        let to = stream.zeroed(16)?;
        let start = to.view(4..5)?.ptr();
        unsafe { kernels::copy_each(&stream, one_block(12), &from, start) }?;
        assert_eq!(stream.download(to.view(3..)?)?[..3], [0, 1, 1]);
        let outcome = unsafe { kernels::copy_each(&stream, one_block(13), &from, start) };
        assert_fails(outcome, ErrorKind::OutOfBounds, &["thread [12, 0, 0]"]);
    }
    Ok(())
}

#[test]
fn a_safe_launch_is_held_to_the_length_that_the_manifest_promises() -> Result<()> {
    let line = place("faults.hip", "one too many");
    for stream in cpu_streams() {
        let mut longer_than_needed = stream.upload(&[1; 100])?;
        let outcome = kernels::broken_promise(&stream, 10, &mut longer_than_needed);
        let phrases = ["clear_through_n<unsigned int>(", "`values`", &line];
        assert_fails(outcome, ErrorKind::OutOfBounds, &phrases);
    }
    Ok(())
}

#[test]
fn a_number_may_be_an_address_only_in_an_unsafe_launch() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let buffer = stream.zeroed::<u32>(1)?;
    let outcome = kernels::safe_write_at_number(&stream, buffer.ptr().address());
    assert_fails(outcome, ErrorKind::OutOfBounds, &[]);

    unsafe { kernels::write_at_number(&stream, one_block(1), buffer.ptr().address()) }?;
    assert_eq!(stream.download(&buffer)?, [5]);
    Ok(())
}

#[test]
fn a_family_s_member_is_named_as_in_its_source() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let member = kernels::CLEAR_THROUGH_N
        .select()
        .member("clear_through_n<float>");
    let mut values = stream.zeroed::<f32>(10)?;
    let args = kernels::clear_through_n::args(10, &mut values);
    let outcome = unsafe {
        member
            .load(stream.device())?
            .launch(&stream, one_block(64), &args)
    };
    assert_fails(
        outcome,
        ErrorKind::OutOfBounds,
        &["`clear_through_n<float>"],
    );
    Ok(())
}

#[test]
fn a_const_parameter_is_read_only_however_it_was_borrowed() -> Result<()> {
    let line = place("faults.hip", "casts const away");
    for stream in cpu_streams() {
        let mut values = stream.zeroed(1)?;
        let outcome = unsafe { kernels::write_to_const(&stream, one_block(1), &mut values) };
        assert_fails(outcome, ErrorKind::OutOfBounds, &["`values`", &line]);
    }
    Ok(())
}

#[test]
fn using_more_dynamic_lds_than_was_given_says_how_to_give_more() -> Result<()> {
    for stream in cpu_streams() {
        let mut out = stream.zeroed(2)?;
        let mut launch = |words: u32, bytes: u32| unsafe {
            let launch = one_block(2).dynamic_lds(bytes);
            kernels::both_kinds_of_shared(&stream, launch, words, &mut out)
        };
        let phrases = ["`both_kinds_of_shared`", "`Launch::dynamic_lds`"];
        assert_fails(launch(8, 0), ErrorKind::InvalidLaunch, &phrases);
        for (words, bytes) in [(8, 4), (8, 31), (16_000, 1024)] {
            assert_fails(launch(words, bytes), ErrorKind::OutOfBounds, &phrases);
            launch(words, words * 4)?;
        }
    }
    Ok(())
}

#[test]
fn a_missing_barrier_is_a_race_between_two_lines() -> Result<()> {
    let before = place("faults.hip", "before the missing barrier");
    let after = place("faults.hip", "after the missing barrier");
    for stream in cpu_streams() {
        let mut values = stream.upload(&Vec::from_iter(0..128))?;
        let outcome =
            unsafe { kernels::reverse_without_barrier(&stream, one_block(128), &mut values) };
        assert_fails(outcome, ErrorKind::Race, &["a barrier", &before, &after]);
    }
    Ok(())
}

#[test]
fn a_race_that_is_meant_can_be_allowed() -> Result<()> {
    for stream in cpu_streams() {
        let (launch, mut winner) = (Launch::new([3], [1]), stream.zeroed(1)?);
        let outcome = unsafe { kernels::any_block_wins(&stream, launch, &mut winner) };
        let advice = "add `allow = [\"race\"]` to the kernel `any_block_wins`";
        assert_fails(outcome, ErrorKind::Race, &["does not order blocks", advice]);

        unsafe { kernels::any_block_may_win(&stream, launch, &mut winner) }?;
        assert!(matches!(stream.download(&winner)?[..], [1..=3]));
    }
    Ok(())
}

#[test]
fn a_result_that_depends_on_unset_lds_is_refused() -> Result<()> {
    for stream in cpu_streams() {
        let mut sum = stream.zeroed(1)?;
        let outcome = unsafe { kernels::sum_parts(&stream, one_block(64), 45, &mut sum) };
        assert_fails(outcome, ErrorKind::NeverWritten, &["never written"]);

        unsafe { kernels::sum_parts(&stream, one_block(64), 48, &mut sum) }?;
        assert_eq!(stream.download(&sum)?, [96]);
    }
    Ok(())
}

#[test]
fn lanes_of_one_wave_that_contend_for_a_lock_are_stuck() -> Result<()> {
    for stream in cpu_streams() {
        let (mut lock, mut count) = (stream.zeroed(1)?, stream.zeroed(1)?);
        let outcome =
            unsafe { kernels::lock_in_every_lane(&stream, one_block(32), &mut lock, &mut count) };
        assert_fails(outcome, ErrorKind::Stuck, &["kernels/faults.hip:"]);
    }
    Ok(())
}

#[test]
fn waiting_for_more_blocks_than_are_resident_needs_a_cooperative_launch() -> Result<()> {
    for stream in cpu_streams() {
        let (launch, mut arrived) = (Launch::new([100], [4]), stream.zeroed(1)?);
        let outcome = unsafe { kernels::wait_for_a_later_block(&stream, launch, &mut arrived) };
        assert_fails(outcome, ErrorKind::Stuck, &["`Launch::cooperative`"]);

        unsafe { kernels::wait_for_a_later_block(&stream, launch.cooperative(), &mut arrived) }?;
        assert_eq!(stream.download(&arrived)?, [100]);
    }
    Ok(())
}

#[test]
fn a_trap_and_a_failed_assertion_name_their_lines() -> Result<()> {
    for stream in cpu_streams() {
        let outcome = unsafe { kernels::give_up(&stream, one_block(64), &mut stream.zeroed(64)?) };
        assert_fails(outcome, ErrorKind::Trap, &[&place("warps.cu", "gives up")]);

        unsafe { kernels::insist_on_even(&stream, one_block(1), 2) }?;
        let outcome = unsafe { kernels::insist_on_even(&stream, one_block(1), 3) };
        assert_fails(outcome, ErrorKind::Trap, &[&place("warps.cu", "insists")]);
    }
    Ok(())
}

#[test]
fn a_report_with_no_lines_has_the_instruction_and_says_how_to_get_them() -> Result<()> {
    for stream in cpu_streams() {
        let outcome = unsafe { kernels::store_far(&stream, one_block(1), &mut stream.zeroed(1)?) };
        assert_fails(
            outcome,
            ErrorKind::OutOfBounds,
            &["`global_store_", "`cpu` feature"],
        );
    }
    Ok(())
}
