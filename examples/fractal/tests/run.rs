//! Runs the example as a user does, and holds its picture against the definition of the set.

use std::fs::File;
use std::io::BufReader;
use std::process::Command;

use bytemuck::{Pod, Zeroable};
use registry_runtime::{Device, KernelArg, Result};

mod kernels {
    use crate::Scene;
    registry_runtime::kernel_registry!();
}

/// The kernel's `Scene`.
#[repr(C)]
#[derive(Clone, Copy, KernelArg, Pod, Zeroable)]
pub struct Scene {
    center_x: f32,
    center_y: f32,
    span: f32,
    max_steps: u32,
}

/// What the example draws.
const SCENE: Scene = Scene {
    center_x: -0.7463,
    center_y: 0.1102,
    span: 0.012,
    max_steps: 1000,
};

/// How many steps the point at this pixel takes to escape.
fn steps([column, row]: [usize; 2], [width, height]: [usize; 2]) -> Option<usize> {
    let pixel = f64::from(SCENE.span) / width as f64;
    let x = f64::from(SCENE.center_x) + ((column + 1) as f64 - width as f64 / 2.0) * pixel;
    let y = f64::from(SCENE.center_y) + (height as f64 / 2.0 - (row + 1) as f64) * pixel;
    let orbit = std::iter::successors(Some((x, y)), |(a, b)| {
        Some((a * a - b * b + x, 2.0 * a * b + y))
    });
    orbit.take(5000).position(|(a, b)| a * a + b * b > 4.0)
}

/// It runs on the CPU device, except under `tests/on-gpu`.
#[test]
fn the_example_draws_the_set_black_and_what_escapes_early_not() {
    let folder = tempfile::tempdir().unwrap();
    let mut fractal = Command::new(env!("CARGO_BIN_EXE_fractal"));
    let mut device = "running on GPU 0 (";
    if std::env::var_os("TEST_ON_GPU").is_none() {
        fractal.env("KERNEL_REGISTRY_HIP", "/nonexistent");
        device = "running on the CPU device\n";
    }
    let output = fractal.current_dir(&folder).output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(
        stdout.starts_with(device) && stdout.ends_with("wrote fractal.png\n"),
        "{output:?}"
    );

    let file = BufReader::new(File::open(folder.path().join("fractal.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    assert_shows_the_set(bytes.as_chunks().0, frame.width as usize);
}

#[test]
fn the_kernel_draws_the_set_as_each_target() -> Result<()> {
    // Neither side fills its last block.
    let (width, height) = (120, 70);
    for target in kernels::DRAW.targets() {
        println!("as {target}");
        let stream = Device::cpu_as(target)?.stream()?;
        let mut pixels = stream.zeroed((width * height) as usize)?;
        kernels::draw(&stream, SCENE, width, height, &mut pixels)?;
        assert_shows_the_set(&stream.download(&pixels)?, width as usize);
    }
    Ok(())
}

/// Checks some thousands of pixels: the set is black, and what escapes early is not.
fn assert_shows_the_set(pixels: &[[u8; 4]], width: usize) {
    assert!(
        pixels.iter().all(|pixel| pixel[3] == 255),
        "a pixel was not written"
    );
    let size = [width, pixels.len() / width];
    let (mut inside, mut outside) = (0, 0);
    for (index, pixel) in pixels.iter().enumerate().step_by(pixels.len() / 8000) {
        let brightness = pixel[..3].iter().max().copied().unwrap();
        match steps([index % width, index / width], size) {
            None => {
                inside += 1;
                assert!(brightness < 32, "pixel {index} is {pixel:?}");
            }
            Some(..50) => {
                outside += 1;
                assert_ne!(brightness, 0, "pixel {index}");
            }
            Some(_) => {}
        }
    }
    assert!(
        inside > 20 && outside > 20,
        "{inside} inside, {outside} outside"
    );
}
