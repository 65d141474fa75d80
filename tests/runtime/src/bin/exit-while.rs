//! `exit-while WORK [MILLISECONDS]` ends with the status 7 while GPU 0 is in use. It is all safe code.

#![forbid(unsafe_code)]

use std::cell::OnceCell;
use std::process::{self, ExitCode};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, io, mem, thread};

use registry_runtime::{Buffer, Device, Result, Stream};
use runtime_tests::safe_saxpy;

const STATUS: u8 = 7;

fn main() -> Result<ExitCode> {
    let args: Vec<String> = env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    match args[..] {
        ["copying"] => keep_threads_busy(copy),
        ["launching"] => keep_threads_busy(launch),
        ["copying-and-another-thread-exits"] => {
            keep_threads_busy(copy);
            let stream = Device::open(0)?.stream()?;
            thread::spawn(|| process::exit(STATUS.into()));
            loop {
                copy(&stream)?;
            }
        }
        ["starting", milliseconds] => {
            thread::spawn(|| repeat(launch, &mpsc::channel().0));
            thread::sleep(Duration::from_millis(milliseconds.parse().unwrap()));
        }
        ["waiting-until-input-ends"] => {
            let event = Device::open(0)?.stream()?.record()?;
            thread::spawn(move || {
                loop {
                    event.synchronize().unwrap();
                    println!("done");
                }
            });
            io::stdin().lines().count();
        }
        ["work-is-pending"] => {
            let stream = Device::open(0)?.stream()?;
            launch(&stream)?;
            mem::forget(stream.record()?);
        }
        ["a-thread-local-has-a-buffer"] => {
            // It is older than HIP's own thread-locals, and so is dropped after them.
            thread_local!(static KEPT: OnceCell<Buffer<u8>> = const { OnceCell::new() });
            let keep = || KEPT.with(|kept| _ = kept.get_or_init(new_buffer));
            thread::spawn(keep).join().unwrap();
            keep();
        }
        _ => panic!("unknown work: {args:?}"),
    }
    Ok(STATUS.into())
}

fn new_buffer() -> Buffer<u8> {
    let stream = Device::open(0).unwrap().stream().unwrap();
    stream.zeroed(8).unwrap()
}

/// Returns once four threads are well into their loops.
fn keep_threads_busy(work: fn(&Stream) -> Result<()>) {
    let (sender, rounds) = mpsc::channel();
    for _ in 0..4 {
        let sender = sender.clone();
        thread::spawn(move || repeat(work, &sender));
    }
    drop(sender);
    assert_eq!(rounds.iter().take(40).count(), 40);
}

fn repeat(work: fn(&Stream) -> Result<()>, rounds: &mpsc::Sender<()>) {
    let stream = Device::open(0).unwrap().stream().unwrap();
    loop {
        work(&stream).unwrap();
        _ = rounds.send(());
    }
}

fn copy(stream: &Stream) -> Result<()> {
    let buffer = stream.zeroed::<f32>(1000)?;
    stream.download(&buffer).map(drop)
}

fn launch(stream: &Stream) -> Result<()> {
    let x = stream.pooled(64)?;
    let mut y = stream.pooled(64)?;
    for _ in 0..10 {
        safe_saxpy(stream, 64, 2.0, &x, &mut y)?;
    }
    Ok(())
}
