use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::*;

#[test]
#[ignore = "needs HIP"]
fn events_measure_the_time_between_them() {
    on_each_hip(&["gfx90a"], |_| {
        let (stream, buffer) = (new_stream(), allocate(64));
        let [start, end] = [(); 2].map(|()| created(|event| unsafe { hip::hipEventCreate(event) }));
        let (clock, mut milliseconds) = (Instant::now(), 0.0);
        unsafe {
            check(hip::hipEventRecord(start, stream));
            check(hip::hipEventSynchronize(start));
            sleep(Duration::from_millis(20));
            check(hip::hipMemcpyAsync(
                buffer,
                buffer.byte_add(32),
                32,
                COPY_DEFAULT,
                stream,
            ));
            check(hip::hipEventRecord(end, stream));
            check(hip::hipEventSynchronize(end));
            check(hip::hipEventElapsedTime(&mut milliseconds, start, end));
        }
        let at_most = clock.elapsed().as_secs_f32() * 1000.0;
        assert!(
            (20.0..=at_most).contains(&milliseconds),
            "{milliseconds} of {at_most}"
        );
    });
}

#[test]
#[ignore = "needs HIP"]
fn a_stream_waits_for_its_callback() {
    static CALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn callback(_stream: Handle, _status: i32, _data: Handle) {
        sleep(Duration::from_millis(20));
        CALLED.store(true, SeqCst);
    }
    on_each_hip(&["gfx90a"], |_| {
        let (stream, from, to) = (new_stream(), upload(&[1; 8]), allocate(8));
        unsafe {
            check(hip::hipStreamAddCallback(
                stream,
                callback,
                ptr::null_mut(),
                0,
            ));
            check(hip::hipMemcpyAsync(to, from, 8, COPY_DEFAULT, stream));
            check(hip::hipStreamSynchronize(stream));
        }
        assert!(CALLED.load(SeqCst));
        assert_eq!(download(to, 8), [1; 8]);
    });
}
