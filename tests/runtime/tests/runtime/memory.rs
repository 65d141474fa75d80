use registry_runtime::{ErrorKind, View, ViewMut};

use crate::{on_every_device, refused};

on_every_device! {
    fn copies_reach_the_elements_that_they_name(stream) {
        let values: Vec<u32> = (0..5000).collect();
        let (first, mut second) = (stream.upload(&values)?, stream.zeroed::<u32>(5000)?);
        assert_eq!(stream.download(&first)?, values);
        assert_eq!(stream.download(&second)?, [0; 5000]);

        stream.copy(first.view(10..13)?, second.view_mut(1..=3)?)?;
        stream.upload_into(&[7, 8], second.view_mut(5..)?.view_mut(..2)?)?;
        let (head, mut tail) = second.split_at_mut(8)?;
        stream.copy(head.view(1..2)?, tail.view_mut(..1)?)?;
        let mut found = [9; 10];
        stream.download_into(second.view(..10)?, &mut found)?;
        assert_eq!(found, [0, 10, 11, 12, 0, 7, 8, 0, 10, 0]);

        // HIP 5.2 never finishes a fill that starts and ends inside one word.
        for range in (0..=8).flat_map(|start| [1, 3, 7, 8, 9, 23].map(|len| start..start + len)) {
            let (mut bytes, mut expected) = (stream.upload(&[1u8; 32])?, [1; 32]);
            stream.zero(bytes.view_mut(range.clone())?)?;
            expected[range].fill(0);
            assert_eq!(stream.download(&bytes)?, expected);
        }

        let own = unsafe { View::from_raw(&stream, first.ptr().offset(4998), 2) };
        stream.copy(own, unsafe { ViewMut::from_raw(&stream, second.ptr(), 2) })?;
        assert_eq!(stream.download(second.view(..3)?)?, [4998, 4999, 11]);
        Ok(())
    }

    fn the_host_sees_pinned_memory_only_between_copies(stream) {
        let (mut staging, mut buffer) = (stream.pinned::<u16>(3)?, stream.zeroed(3)?);
        assert_eq!(staging.as_slice()?, [0; 3]);
        staging.as_mut_slice()?.copy_from_slice(&[1, 2, 3]);
        stream.copy(&staging, &mut buffer)?;
        staging.as_mut_slice()?.fill(9);
        stream.copy(buffer.view(1..)?, staging.view_mut(..2)?)?;
        assert_eq!(staging.as_slice()?, [2, 3, 9]);
        assert_eq!(stream.download(&staging)?, [2, 3, 9]);
        stream.zero(&mut staging)?;
        assert_eq!(staging.as_slice()?, [0; 3]);
        Ok(())
    }

    fn odd_sizes_work_and_wrong_ones_are_errors(stream) {
        let mut empty = stream.upload::<f32>(&[])?;
        stream.copy(&stream.pinned(0)?, &mut empty)?;
        assert!(stream.download(&empty)?.is_empty() && empty.ptr().is_null());
        assert!(stream.pinned::<u64>(0)?.as_slice()?.is_empty());
        assert_eq!(stream.download(&stream.zeroed::<()>(3)?)?, [(); 3]);

        let mut four = stream.zeroed::<u32>(4)?;
        assert_eq!(four.ptr().address() % 256, 0);
        let wrong = ErrorKind::InvalidArgument;
        refused(stream.upload_into(&[0; 5], &mut four), wrong, &["5 and 4 elements"]);
        refused(stream.download_into(&four, &mut [0; 3]), wrong, &["3 and 4 elements"]);
        refused(stream.copy(&stream.zeroed(5)?, &mut four), wrong, &["5 and 4 elements"]);
        refused(four.view(2..5), wrong, &["2..5", "4 elements"]);
        refused(four.view(..=usize::MAX), wrong, &["4 elements"]);
        refused(four.view(std::ops::Range { start: 3, end: 2 }), wrong, &["3..2"]);
        refused(four.split_at_mut(5), wrong, &["4 elements"]);
        refused(stream.zeroed::<u64>(usize::MAX / 4), ErrorKind::OutOfMemory, &["overflow"]);

        let other = stream.device().stream()?;
        refused(other.download(&four), wrong, &["another stream"]);
        refused(other.upload_into(&[0; 4], &mut four), wrong, &["another stream"]);
        refused(other.copy(&four, &mut other.zeroed(4)?), wrong, &["another stream"]);
        refused(other.copy(&other.zeroed(4)?, &mut four), wrong, &["another stream"]);
        refused(other.zero(&mut four), wrong, &["another stream"]);
        Ok(())
    }

    fn events_time_and_order_streams(stream) {
        let start = stream.record()?;
        let _work = stream.zeroed::<u8>(100)?;
        let end = stream.record()?;
        stream.device().stream()?.wait(&end)?;
        assert!(end.duration_since(&start)? < std::time::Duration::from_secs(3600));
        assert!(start.is_done()? && end.is_done()?);
        stream.synchronize()
    }
}

#[test]
fn more_memory_than_the_host_has_is_an_error() {
    let (_, stream) = crate::dry_run("gfx1100");
    refused(
        stream.zeroed::<u8>(1 << 62),
        ErrorKind::OutOfMemory,
        &["cannot allocate"],
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs valgrind"]
fn the_dry_run_is_clean_under_valgrind() {
    let mut valgrind = std::process::Command::new("valgrind");
    valgrind
        .args(["--quiet", "--error-exitcode=9"])
        .arg(std::env::current_exe().unwrap());
    let output = test_support::stdout_of(valgrind.args(["in_a_dry_run", "safe::", "launches::"]));
    assert!(output.contains("in_a_dry_run ... ok"), "{output}");
}
