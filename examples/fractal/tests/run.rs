//! Runs the example as a user does, and holds its picture against the definition of the set.

use std::fs::File;
use std::io::BufReader;
use std::process::Command;

/// How many steps the point at this pixel takes to escape.
fn steps(column: usize, row: usize) -> Option<usize> {
    let pixel = 0.012 / 1280.0;
    let (x, y) = (
        -0.7463 + (column as f64 - 639.0) * pixel,
        0.1102 + (359.0 - row as f64) * pixel,
    );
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
    let mut bytes = vec![0; 1280 * 720 * 4];
    png::Decoder::new(file)
        .read_info()
        .unwrap()
        .next_frame(&mut bytes)
        .unwrap();
    let (pixels, _) = bytes.as_chunks::<4>();
    assert!(
        pixels.iter().all(|pixel| pixel[3] == 255),
        "a pixel was not written"
    );

    let (mut inside, mut outside) = (0, 0);
    for (index, pixel) in pixels.iter().enumerate().step_by(97) {
        let brightness = pixel[..3].iter().max().copied().unwrap();
        match steps(index % 1280, index / 1280) {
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
