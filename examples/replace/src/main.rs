//! Plays the part of nvJPEG: offers each fatbin of its DLL, and launches the replaced kernel. With no
//! DLL it launches the replacement all the same.

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs, ptr};

use registry_runtime::{Device, Function, Launch, Stream};
use replace::{Replacer, kernels};

const USAGE: &str = "usage: replace [NVJPEG_DLL [VARIANT [DROP_IN_FOLDER]]]";
const FATBIN_HEADER: [u8; 8] = [0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0];

/// The name by which nvJPEG asks the driver for the kernel.
const NAME: &str = "_ZN6nvjpeg33dctQuantInvJpegKernelMultiChannelI6uchar2Li1ELi32ELi8EEEvNS_24InvDctParamsMultiChannelE";

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut args = env::args().skip(1);
    let path = args.next();
    let device = Device::open(0).or_else(|_| Device::cpu_as("gfx1201"))?;
    println!("using {device}");
    let mut replacer = Replacer::new(
        device.clone(),
        args.next().filter(|variant| !variant.is_empty()),
    );
    if let Some(folder) = args.next() {
        // SAFETY: whoever names the folder vouches for the code in it.
        replacer = unsafe { replacer.with_drop_ins(folder.into()) };
    }
    let function = match path {
        Some(path) => find_in(&path, &replacer)?,
        None => {
            println!("{USAGE}");
            kernels::INVERSE_DCT.untyped().load(&device)?
        }
    };

    let params: [u8; 168] = std::array::from_fn(|index| index as u8);
    let args = [params.as_ptr().cast_mut().cast()];
    let geometry = Launch::new([5, 3], [32, 8]);
    // SAFETY: the stand-in takes any 168 bytes, and null is the default stream.
    unsafe { replacer.launch(function, geometry, ptr::null_mut(), args.as_ptr())? };
    // SAFETY: the default stream always exists.
    let stream = unsafe { Stream::from_raw(&device, ptr::null_mut()) };
    let sum: u64 = function.read_global(&stream, "sum")?;
    println!("the sum is {sum:#x}");
    Ok(())
}

fn find_in(path: &str, replacer: &Replacer) -> Result<Function, Box<dyn Error>> {
    let dll = fs::read(path).map_err(|error| format!("{path}: {error}"))?;
    for offset in (0..dll.len()).step_by(8) {
        if dll[offset..].starts_with(&FATBIN_HEADER)
            && let Some(function) = replacer.find(&dll[offset..], NAME)?
        {
            let target = function.target();
            println!("the fatbin at {offset:#x} has a replacement for {target}");
            return Ok(function);
        }
    }
    Err(format!("{path} is not a pinned release; see `libraries` in Cargo.toml").into())
}
