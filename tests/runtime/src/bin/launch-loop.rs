//! `launch-loop typed|safe COUNT` launches `saxpy` that often on GPU 0.
//!
//! Two runs under callgrind with different counts give the cost of one launch.

use std::hint::black_box;

use registry_runtime::{Device, Launch, Result};
use runtime_tests::{safe_saxpy, saxpy};

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let (Some(way), Some(Ok(count))) = (args.next(), args.next().map(|it| it.parse::<u32>()))
    else {
        panic!("usage: launch-loop typed|safe COUNT");
    };
    let device = Device::open(0)?;
    let stream = device.stream()?;
    let (x, mut y) = (stream.zeroed(1000)?, stream.zeroed(1000)?);
    let mut sizes = (0..count).map(|_| black_box(1000u32));

    match way.as_str() {
        "typed" => sizes.try_for_each(|n| {
            // SAFETY: both buffers hold `n` elements.
            unsafe { saxpy(&stream, Launch::linear(n, 256), n, 2.0, &x, &mut y) }
        })?,
        "safe" => sizes.try_for_each(|n| safe_saxpy(&stream, n, 2.0, &x, &mut y))?,
        _ => panic!("`{way}` is not typed or safe"),
    }
    stream.synchronize()
}
