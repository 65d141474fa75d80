//! Plays the part of nvJPEG: offers each fatbin of its DLL, and launches the replaced kernel.

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs, ptr};

use registry_runtime::{Device, Launch};
use replace::{Replacer, kernels};

const USAGE: &str = "usage: replace NVJPEG_DLL [VARIANT [DROP_IN_FOLDER]]";
const FATBIN_HEADER: [u8; 8] = [0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0];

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
    let name = kernels::INVERSE_DCT.members()[0];
    let mut args = env::args().skip(1);
    let Some(path) = args.next() else {
        println!("{name} is replaced in these fatbins:");
        for original in kernels::INVERSE_DCT.originals() {
            println!(
                "  FNV-1a {:016x}, {} bytes",
                original.fatbin_hash, original.fatbin_size
            );
        }
        println!("{USAGE}");
        return Ok(());
    };
    let dll = fs::read(&path).map_err(|error| format!("{path}: {error}"))?;

    let device = Device::open(0).or_else(|_| Device::dry_run("gfx1201"))?;
    println!("using {device}");
    let mut replacer = Replacer::new(
        device.clone(),
        args.next().filter(|variant| !variant.is_empty()),
    );
    if let Some(folder) = args.next() {
        // SAFETY: whoever names the folder vouches for the code in it.
        replacer = unsafe { replacer.with_drop_ins(folder.into()) };
    }

    for offset in (0..dll.len())
        .step_by(8)
        .filter(|&at| dll[at..].starts_with(&FATBIN_HEADER))
    {
        let Some(function) = replacer.find(&dll[offset..], name)? else {
            continue;
        };
        println!(
            "the fatbin at {offset:#x} has a replacement for {}",
            function.target()
        );
        let params: [u8; 168] = std::array::from_fn(|index| index as u8);
        let args = [params.as_ptr().cast_mut().cast()];
        // SAFETY: the stand-in takes any 168 bytes, and null is the default stream.
        unsafe {
            replacer.launch(
                function,
                Launch::new([5, 3], [32, 8]),
                ptr::null_mut(),
                args.as_ptr(),
            )?
        };
        for launch in device.take_launches() {
            println!(
                "  {}: {:?} blocks of {:?}",
                launch.symbol, launch.grid, launch.block
            );
        }
        return Ok(());
    }
    Err(format!("{path} is not a pinned release; see `libraries` in Cargo.toml").into())
}
