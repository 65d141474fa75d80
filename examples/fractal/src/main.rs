//! Draws part of the Mandelbrot set in relief: `cargo run -p fractal [FILE.png]`.

#![forbid(unsafe_code)]

use std::error::Error;
use std::{env, fs};

use bytemuck::{Pod, Zeroable};
use registry_runtime::{Device, KernelArg};

mod kernels {
    use crate::Scene;
    registry_runtime::kernel_registry!();
}

/// The kernel's `Scene`. Swap two fields, or change a type, and this crate does not compile.
#[repr(C)]
#[derive(Clone, Copy, KernelArg, Pod, Zeroable)]
pub struct Scene {
    center_x: f32,
    center_y: f32,
    span: f32,
    max_steps: u32,
}

const WIDTH: u32 = 640;
const HEIGHT: u32 = 360;

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::open(0).or_else(|_| Device::cpu())?;
    println!("running on {device}");

    let scene = Scene {
        center_x: -0.7463,
        center_y: 0.1102,
        span: 0.012,
        max_steps: 1000,
    };
    let stream = device.stream()?;
    let mut pixels = stream.zeroed::<[u8; 4]>((WIDTH * HEIGHT) as usize)?;
    // A buffer that is too short would be an `Err`, with nothing launched.
    kernels::draw(&stream, scene, WIDTH, HEIGHT, &mut pixels)?;
    let picture = to_png(stream.download(&pixels)?.as_flattened())?;

    let path = env::args_os()
        .nth(1)
        .unwrap_or_else(|| "fractal.png".into());
    fs::write(&path, picture)?;
    println!("wrote {}", path.display());
    Ok(())
}

fn to_png(rgba: &[u8]) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, WIDTH, HEIGHT);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()?.write_image_data(rgba)?;
    Ok(file)
}
