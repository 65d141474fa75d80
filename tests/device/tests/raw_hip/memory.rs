use super::*;

/// Lengths on both sides of each point at which HIP changes its way of copying.
const LENGTHS: [usize; 9] = [1, 3, 4, 16, 61, 4096, 70_001, 1 << 20, (33 << 20) + 5];

fn sample(len: usize) -> Vec<u8> {
    (0..251).collect::<Vec<u8>>().repeat(len / 251 + 1)[..len].to_vec()
}

#[test]
#[ignore = "needs HIP"]
fn copies_and_fills_change_exactly_their_range() {
    on_each_hip(&["gfx90a"], |release| {
        for (len, offset) in LENGTHS
            .into_iter()
            .flat_map(|len| [0, 1, 4, 16].map(|at| (len, at)))
        {
            let (data, mut expected) = (sample(len + 32), vec![7; len + 32]);
            let (source, buffer) = (upload(&data), upload(&expected));
            let (from, to) = (
                source.wrapping_byte_add(16),
                buffer.wrapping_byte_add(offset),
            );

            check(unsafe { hip::hipMemcpy(to, from, len, COPY_DEFAULT) });
            expected[offset..][..len].copy_from_slice(&data[16..][..len]);
            assert!(
                download(buffer, len + 32) == expected,
                "copy of {len} to {offset}"
            );

            // HIP 5.2.3 turns a fill that ends before the next multiple of 8 into an endless one.
            let overruns = release == Hip::V5 && offset + len < offset.next_multiple_of(8);
            if len <= 1 << 20 && !overruns {
                check(unsafe { hip::hipMemset(to, 9, len) });
                expected[offset..][..len].fill(9);
                assert!(
                    download(buffer, len + 32) == expected,
                    "fill of {len} at {offset}"
                );
            }
            check(unsafe { hip::hipFree(source) | hip::hipFree(buffer) });
        }
        let words = upload(&[0; 48]);
        check(unsafe { hip::hipMemsetD32(words.byte_add(4), 0x0403_0201, 10) });
        assert_eq!(
            download(words, 48),
            [&[0; 4], &*[1, 2, 3, 4].repeat(10), &[0; 4]].concat()
        );
        assert_eq!(test_device::dispatches(), []);
        assert_eq!(test_device::loads(), []);
    });
}

#[test]
#[ignore = "needs HIP"]
fn two_dimensional_copies_and_fills_keep_to_their_rows() {
    on_each_hip(&["gfx90a"], |_| {
        for width in [5, 8, 16] {
            let data = sample(4 * 32);
            let mut expected = vec![0; 4 * 48];
            let (source, buffer) = (upload(&data), upload(&expected));

            check(unsafe { hip::hipMemcpy2D(buffer, 48, source, 32, width, 3, COPY_DEFAULT) });
            for row in 0..3 {
                expected[row * 48..][..width].copy_from_slice(&data[row * 32..][..width]);
            }
            assert_eq!(download(buffer, 4 * 48), expected, "copy, {width} wide");

            check(unsafe { hip::hipMemset2D(buffer, 48, 9, width, 2) });
            (0..2).for_each(|row| expected[row * 48..][..width].fill(9));
            assert_eq!(download(buffer, 4 * 48), expected, "fill, {width} wide");
        }
    });
}

#[test]
#[ignore = "needs HIP"]
fn device_memory_starts_as_garbage_runs_out_and_moves_between_gpus() {
    on_each_hip(&["gfx90a", "gfx1030"], |_| {
        assert_eq!(download(allocate(64), 64), [0xa5; 64]);
        assert_eq!(unsafe { hip::hipMalloc(&mut ptr::null_mut(), 9 << 30) }, 2);

        let first = upload(&sample(1000));
        check(unsafe { hip::hipSetDevice(1) });
        let second = allocate(1000);
        check(unsafe { hip::hipMemcpy(second, first, 1000, COPY_DEFAULT) });
        assert_eq!(download(second, 1000), sample(1000));
    });
}

#[test]
#[ignore = "needs HIP"]
fn pinned_and_registered_host_memory_is_shared_with_the_gpu() {
    on_each_hip(&["gfx90a", "gfx1030"], |_| {
        let pinned = created(|address| unsafe { hip::hipHostMalloc(address, 100, 0) });
        check(unsafe { hip::hipMemcpy(pinned, upload(&sample(100)), 100, COPY_DEFAULT) });
        assert_eq!(
            unsafe { std::slice::from_raw_parts(pinned.cast::<u8>(), 100) },
            sample(100)
        );
        check(unsafe { hip::hipHostFree(pinned) });

        let mut bytes = sample(10_000);
        let host: Handle = bytes.as_mut_ptr().cast();
        check(unsafe { hip::hipHostRegister(host, 10_000, 0) });
        assert!(test_device::pinned().contains(&(host.addr()..host.addr() + 10_000)));
        let mapped = created(|address| unsafe { hip::hipHostGetDevicePointer(address, host, 0) });
        assert_ne!(mapped, host);

        let buffer = allocate(10_000);
        check(unsafe { hip::hipMemcpy(buffer, mapped, 10_000, COPY_DEFAULT) });
        assert_eq!(download(buffer, 10_000), sample(10_000));
        check(unsafe { hip::hipMemset(mapped, 1, 10_000) | hip::hipDeviceSynchronize() });
        check(unsafe { hip::hipHostUnregister(host) });
        assert_eq!(bytes, [1; 10_000]);
        assert!(
            test_device::pinned()
                .iter()
                .all(|range| range.start != host.addr())
        );
    });
}
