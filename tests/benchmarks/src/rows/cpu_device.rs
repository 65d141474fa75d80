//! Kernels on the CPU device, in the debug tests of a crate that `cargo kernels add` has set up,
//! beside optimised loops that give the same results.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;

use half::f16;
use test_support::{ScratchCrate, repository, stdout_of};

use crate::measure::{self, Cost};
use crate::table::{Goal, Line, Unit};
use crate::{Size, user_crate};

/// The fractal example's centre, span and most steps.
const SCENE: [f32; 4] = [-0.7463, 0.1102, 0.012, 1000.];

/// One job of `cpu-device/timing.rs`.
struct Work {
    name: &'static str,
    title: String,
    size: usize,
    input: Vec<f32>,
    plain: fn(usize, &[f32]) -> Vec<f32>,
    rounds: usize,
    goal: Goal,
}

/// Results that count as equal if only rounding parts them.
struct Results {
    values: Vec<f32>,
    /// Near the fractal's edge, rounding changes whole pixels.
    is_chaotic: bool,
}

impl PartialEq for Results {
    fn eq(&self, other: &Self) -> bool {
        let is_far = |(a, b): &(&f32, &f32)| (*a - *b).abs() > 0.01 * b.abs() || a.is_nan();
        let far = self.values.iter().zip(&other.values).filter(is_far).count();
        let allowed = if self.is_chaotic {
            self.values.len() / 3
        } else {
            0
        };
        self.values.len() == other.values.len() && far <= allowed
    }
}

pub fn run(size: Size) -> Vec<Line> {
    let (scratch, test) = crate_with_tests();
    let fractions = |count: usize| Vec::from_iter((0..count).map(|i| (i % 11) as f32 / 16.));
    let (side, width, many) = (
        size.pick(256, 32),
        size.pick(1280, 64),
        size.pick(1 << 20, 1 << 10),
    );
    let launches = size.pick(1000, 10);
    let works = [
        Work {
            name: "product",
            title: format!("{side} x {side} product"),
            size: side,
            input: fractions(side * side),
            plain: square,
            rounds: 15,
            goal: Goal::AtMost(12.),
        },
        Work {
            name: "fractal",
            title: format!("the fractal, {width} wide"),
            size: width,
            input: SCENE.to_vec(),
            plain: fractal,
            rounds: 3,
            goal: Goal::AtMost(4.),
        },
        Work {
            name: "total",
            title: format!("the sum of {many} floats"),
            size: many,
            input: fractions(many),
            plain: total,
            rounds: 15,
            goal: Goal::Within(0.1),
        },
        Work {
            name: "series",
            title: format!("a series of {many} halves"),
            size: many,
            input: fractions(many),
            plain: series,
            rounds: 15,
            goal: Goal::AtMost(1.),
        },
        Work {
            name: "increment",
            title: format!("{launches} launches of 64 threads"),
            size: launches,
            input: Vec::new(),
            plain: increments,
            rounds: 15,
            goal: Goal::Within(0.025),
        },
    ];
    let line = |work: &Work| {
        let plain =
            || measure::function(|| work.results((work.plain)(work.size, black_box(&work.input))));
        let results = plain().1.values.len();
        let on_device = || work.on_device(&scratch, &test, results);
        let times =
            measure::by_turns(size.rounds(work.rounds), on_device, plain).map(|cost| cost.wall);
        Line::new(
            format!("CPU device: {}", work.title),
            Unit::Seconds,
            times,
            work.goal,
        )
    };
    works.iter().map(line).collect()
}

/// The crate, and the program of its test.
fn crate_with_tests() -> (ScratchCrate, PathBuf) {
    let scratch = user_crate::with_manifest("benchmark-cpu-device", "");
    let ours = repository().join("tests/benchmarks/cpu-device");
    scratch.copy(&ours.join("kernels.hip"), "kernels/kernels.hip");
    scratch.copy(
        &repository().join("examples/fractal/kernels/fractal.hip"),
        "kernels/fractal.hip",
    );
    scratch.copy(&ours.join("timing.rs"), "tests/timing.rs");
    scratch.write("src/lib.rs", "");
    stdout_of(
        Command::new(crate::cargo_kernels())
            .args(["add", "kernels"])
            .current_dir(scratch.root()),
    );
    let args = ["test", "--no-run", "--test", "timing"];
    let mut cargo = user_crate::cargo(&scratch, &user_crate::target_folder(), &args);
    let test = crate::artifact(&mut cargo, |message| message["executable"].as_str());
    (scratch, test)
}

impl Work {
    fn results(&self, values: Vec<f32>) -> Results {
        Results {
            values,
            is_chaotic: self.name == "fractal",
        }
    }

    fn on_device(&self, scratch: &ScratchCrate, test: &Path, results: usize) -> (Cost, Results) {
        scratch.write(
            "input",
            Vec::from_iter(self.input.iter().flat_map(|value| value.to_le_bytes())),
        );
        stdout_of(
            Command::new(test)
                .env("WORK", self.name)
                .env("SIZE", self.size.to_string())
                .env("RESULTS", results.to_string())
                .current_dir(scratch.root()),
        );
        let output = fs::read(scratch.root().join("output")).unwrap();
        let output = output
            .as_chunks()
            .0
            .iter()
            .map(|bytes| f32::from_le_bytes(*bytes));
        let wall = scratch.read("seconds").parse().unwrap();
        (
            Cost {
                wall,
                ..Cost::default()
            },
            self.results(output.collect()),
        )
    }
}

fn square(n: usize, a: &[f32]) -> Vec<f32> {
    let mut product = vec![0.0; n * n];
    for row in 0..n {
        for column in 0..n {
            product[row * n + column] = (0..n).map(|k| a[row * n + k] * a[k * n + column]).sum();
        }
    }
    product
}

fn total(_: usize, values: &[f32]) -> Vec<f32> {
    vec![values.iter().sum()]
}

fn series(_: usize, ratios: &[f32]) -> Vec<f32> {
    let sum = |&ratio: &f32| {
        let ratio = f16::from_f32(ratio);
        (0..8)
            .fold(f16::ONE, |sum, _| {
                f16::from_f32(sum.to_f32() * ratio.to_f32() + 1.)
            })
            .to_f32()
    };
    ratios.iter().map(sum).collect()
}

fn increments(times: usize, _: &[f32]) -> Vec<f32> {
    let mut values = vec![0.; 64];
    for _ in 0..times {
        black_box(&mut values)
            .iter_mut()
            .for_each(|value| *value += 1.);
    }
    values
}

/// The red of each pixel that the example's kernel draws. Each sample is worked out only once.
fn fractal(width: usize, scene: &[f32]) -> Vec<f32> {
    let height = width * 9 / 16;
    let pixel = scene[2] / width as f32;
    let mut samples = Vec::new();
    for row in 0..height + 2 {
        for column in 0..width + 2 {
            let x = scene[0] + (column as f32 - width as f32 / 2.) * pixel;
            let y = scene[1] + (height as f32 / 2. - row as f32) * pixel;
            samples.push(escape([x, y], pixel, scene[3] as u32));
        }
    }
    let red = |index: usize| {
        let at = (index / width + 1) * (width + 2) + index % width + 1;
        let altitude = |at: usize| -(samples[at].distance + 1.).ln();
        let dx = altitude(at + 1) - altitude(at - 1);
        let dy = altitude(at + width + 2) - altitude(at - width - 2);
        let facing = 2. * (dx + dy) / (1. + 16. * (dx * dx + dy * dy)).sqrt();
        let light = (1. + facing) * (2. * samples[at].distance).min(1.).sqrt();
        let value = 0.55 + 0.45 * (2.6 * (samples[at].steps + 1.).ln()).cos();
        (255. * (value * light).clamp(0., 1.)).trunc()
    };
    (0..width * height).map(red).collect()
}

#[derive(Default)]
struct Sample {
    steps: f32,
    distance: f32,
}

fn escape(c: [f32; 2], pixel: f32, most_steps: u32) -> Sample {
    let (mut z, mut slope) = ([0f32; 2], [0f32; 2]);
    for step in 0..most_steps {
        slope = [
            2. * (z[0] * slope[0] - z[1] * slope[1]) + pixel,
            2. * (z[0] * slope[1] + z[1] * slope[0]),
        ];
        z = [z[0] * z[0] - z[1] * z[1] + c[0], 2. * z[0] * z[1] + c[1]];
        let size = z[0] * z[0] + z[1] * z[1];
        if size > 1e4 {
            let distance =
                (size / (slope[0] * slope[0] + slope[1] * slope[1])).sqrt() * size.ln() / 2.;
            return Sample {
                steps: (step + 4) as f32 - size.log2().log2(),
                distance: distance.max(0.),
            };
        }
    }
    Sample::default()
}
