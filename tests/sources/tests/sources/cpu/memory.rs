//! The memory that the CPU device's kernels can reach.
//!
//! That device checks every access, and host memory here outlives its registrations. Those are the
//! safety arguments of this file.

#![allow(clippy::undocumented_unsafe_blocks)]

use std::thread;

use registry_runtime::{ConstPtr, DevicePtr, View};

use super::*;

/// The first `count` elements that a kernel finds at `from`.
fn read_by_kernel(stream: &Stream, from: impl ConstPtr<u32>, count: u32) -> Result<Vec<u32>> {
    let mut to = stream.zeroed(count as usize)?;
    unsafe { kernels::copy_each(stream, one_block(count), from, &mut to) }?;
    stream.download(&to)
}

/// A whole page on any system, so that no other test registers a part of it.
#[repr(align(65536))]
struct Page([u32; 16]);

#[test]
fn kernels_use_pinned_and_pooled_buffers() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let (mut from, mut to) = (stream.pinned(3)?, stream.pinned(3)?);
    from.as_mut_slice()?.copy_from_slice(&[4, 5, 6]);
    for _ in 0..2 {
        let mut between = stream.pooled(3)?;
        assert_eq!(read_by_kernel(&stream, &between, 3)?, [0; 3]);
        unsafe {
            kernels::copy_each(&stream, one_block(3), &from, &mut between)?;
            kernels::copy_each(&stream, one_block(3), &between, &mut to)?;
        }
        assert_eq!(to.as_slice()?, [4, 5, 6]);
        assert_fails(
            read_by_kernel(&stream, &between, 4),
            ErrorKind::OutOfBounds,
            &[],
        );
    }
    Ok(())
}

#[test]
fn the_host_may_read_a_pinned_buffer_while_a_kernel_does() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let mut pinned = stream.pinned(8)?;
    pinned.as_mut_slice()?.fill(3);
    let on_host = pinned.as_slice()?;
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(on_host, [3; 8]));
        assert_eq!(read_by_kernel(&stream, &pinned, 8)?, on_host);
        Ok(())
    })
}

#[test]
fn a_pointer_beside_a_buffer_reaches_no_other() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let mut buffers = Vec::new();
    for _ in 0..20 {
        buffers.push(stream.zeroed::<u32>(64)?);
    }
    for buffer in &buffers {
        for index in [-64, -1, 64, 127] {
            let outcome = read_by_kernel(&stream, buffer.ptr().offset(index), 1);
            assert_fails(outcome, ErrorKind::OutOfBounds, &[]);
        }
    }
    Ok(())
}

#[test]
fn kernels_reach_the_registered_bytes_while_they_are_registered() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let mut page = Box::new(Page(std::array::from_fn(|index| index as u32)));
    let start = page.0.as_mut_ptr();
    let register = |first: usize, len: usize| unsafe {
        let part = std::ptr::slice_from_raw_parts_mut(start.add(first), len);
        stream.device().register(part)
    };
    let front = register(0, 4)?;
    assert_eq!(read_by_kernel(&stream, front.ptr(), 4)?, [0, 1, 2, 3]);
    assert_fails(
        read_by_kernel(&stream, front.ptr(), 5),
        ErrorKind::OutOfBounds,
        &[],
    );

    let overlapping = register(2, 4)?;
    let dropped = front.ptr();
    unsafe {
        kernels::copy_each(
            &stream,
            one_block(4),
            &stream.upload(&[9; 4])?,
            overlapping.ptr(),
        )
    }?;
    drop(front);
    assert_eq!(read_by_kernel(&stream, overlapping.ptr(), 4)?, [9; 4]);
    assert_fails(
        read_by_kernel(&stream, dropped, 1),
        ErrorKind::OutOfBounds,
        &[],
    );
    drop(overlapping);
    assert_eq!(page.0[..7], [0, 1, 9, 9, 9, 9, 6]);
    Ok(())
}

#[test]
fn a_view_of_host_memory_must_be_registered_as_on_a_gpu() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let mut page = Box::new(Page([7; 16]));
    let memory = &raw mut page.0[..];
    let view = unsafe { View::from_raw(&stream, DevicePtr::from_raw(memory.cast::<u32>()), 16) };
    let phrases = ["`from` do not lie in", "`Device::register`"];
    assert_fails(
        read_by_kernel(&stream, view, 2),
        ErrorKind::OutOfBounds,
        &phrases,
    );

    let _registration = unsafe { stream.device().register(memory) }?;
    assert_eq!(read_by_kernel(&stream, view, 2)?, [7, 7]);
    Ok(())
}
