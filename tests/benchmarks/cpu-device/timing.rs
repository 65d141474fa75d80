//! A test of the crate that the benchmark makes. It does the work that `WORK` names on the numbers
//! in the file `input`, and leaves its results in `output` and its time in `seconds`.

use std::time::Instant;
use std::{env, fs};

use registry_runtime::{Device, Launch, Result, bytemuck};

mod kernels {
    registry_runtime::kernel_registry!();
}

#[test]
fn work() -> Result<()> {
    let work = env::var("WORK").unwrap();
    let size: u32 = env::var("SIZE").unwrap().parse().unwrap();
    let results: usize = env::var("RESULTS").unwrap().parse().unwrap();
    let bytes = fs::read("input").unwrap();
    let input: Vec<f32> = bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect();

    let stream = Device::cpu()?.stream()?;
    let (x, other) = (stream.upload(&input)?, stream.upload(&input)?);
    let mut y = stream.zeroed::<f32>(results)?;
    let mut pixels = stream.zeroed::<[u8; 4]>(results)?;
    let start = Instant::now();
    // SAFETY: the benchmark gives each kernel the sizes that it needs.
    unsafe {
        match work.as_str() {
            "product" => {
                kernels::product(
                    &stream,
                    Launch::covering([size; 2], [16; 2]),
                    size,
                    &x,
                    &other,
                    &mut y,
                )?;
            }
            "fractal" => {
                let [center_x, center_y, span, max_steps] = input[..] else {
                    panic!("a scene")
                };
                let scene = kernels::Scene {
                    center_x,
                    center_y,
                    span,
                    max_steps: max_steps as u32,
                };
                let height = results as u32 / size;
                kernels::draw(
                    &stream,
                    Launch::covering([size, height], [16; 2]),
                    scene,
                    size,
                    height,
                    &mut pixels,
                )?;
            }
            "total" => kernels::total(&stream, Launch::linear(size, 256), &x, &mut y)?,
            "series" => kernels::series(&stream, Launch::linear(size / 2, 256), &x, &mut y)?,
            _ => {
                for _ in 0..size {
                    kernels::increment(&stream, Launch::new([1], [results as u32]), &mut y)?;
                }
            }
        }
    }
    stream.synchronize()?;
    fs::write("seconds", start.elapsed().as_secs_f64().to_string()).unwrap();

    let output = match work.as_str() {
        "fractal" => stream
            .download(&pixels)?
            .iter()
            .map(|[red, ..]| f32::from(*red))
            .collect(),
        _ => stream.download(&y)?,
    };
    fs::write("output", bytemuck::cast_slice(&output)).unwrap();
    Ok(())
}
