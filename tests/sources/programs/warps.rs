//! Prints what each kernel of warps.cu leaves in the first and the last lane of each warp.

use registry_runtime::{Buffer, Device, Launch, Result, Stream};

registry_runtime::kernel_registry!();

fn show(stream: &Stream, outcome: Result<()>, out: &Buffer<u32>) {
    match outcome.and_then(|()| stream.download(out)) {
        Ok(out) => println!("{:?}", [out[0], out[31], out[32], out[63]]),
        Err(error) => println!("{error}"),
    }
}

fn main() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let mut out = stream.zeroed(64)?;
    let block = Launch::new([1], [64]);
    // SAFETY: there is an element for each thread.
    unsafe {
        show(
            &stream,
            shuffle_in_each_warp(&stream, block, &mut out),
            &out,
        );
        show(
            &stream,
            barrier_in_each_warp(&stream, block, &mut out),
            &out,
        );
        show(&stream, give_up(&stream, block, &mut out), &out);
    }
    Ok(())
}
