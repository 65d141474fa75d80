//! Triton as a second witness of gfx950's scaled products and transposing reads. It decides by
//! itself which lane and register each element and each scale goes to.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use cpu_tests::Program;
use fastrand::Rng;
use registry_cpu::Launch;
use test_support::{python_with_triton, stdout_of};

use crate::float::{self, Format};

const SIZE: usize = 32;
const DEPTH: usize = 128;

/// The formats of A and B, the size of the instruction, and the waves. With one wave, Triton
/// widens the factors with `v_cvt_scalef32` instead.
const PRODUCTS: [&str; 5] = [
    "e4m3-e5m2-16-4",
    "e2m1-e4m3-32-4",
    "e4m3-e2m1-16-4",
    "e2m1-e2m1-32-4",
    "e2m1-e5m2-16-1",
];

#[test]
#[ignore = "needs Triton"]
fn scaled_products_are_right() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("triton");
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/instructions/scaled_products.py"
    );
    stdout_of(
        python_with_triton(&cache)
            .arg(script)
            .arg(folder.path())
            .args(PRODUCTS),
    );
    let mut reached = BTreeSet::new();
    for name in PRODUCTS {
        reached.extend(check_product(folder.path(), name));
    }
    for mnemonic in [
        "v_mfma_f32_16x16x128_f8f6f4",
        "v_mfma_f32_32x32x64_f8f6f4",
        "ds_read_b64_tr_b8",
        "v_cvt_scalef32_pk_bf16_fp4",
    ] {
        assert!(
            reached.contains(mnemonic),
            "Triton no longer uses {mnemonic}"
        );
    }
}

/// The rows of A, or the columns of B.
struct Factor {
    bytes: Vec<Vec<u8>>,
    scales: Vec<u8>,
    values: Vec<Vec<f64>>,
}

impl Factor {
    /// Small whole numbers, whose sums never round.
    fn random(format: Format, random: &mut Rng) -> Self {
        let scales: Vec<_> = (0..SIZE * DEPTH / 32)
            .map(|_| random.u8(125..130))
            .collect();
        let mut factor = Self {
            bytes: Vec::new(),
            scales,
            values: Vec::new(),
        };
        for scales in factor.scales.chunks(DEPTH / 32) {
            let numbers: Vec<_> = (0..DEPTH).map(|_| f64::from(random.i32(-4..=4))).collect();
            let codes: Vec<_> = numbers
                .iter()
                .map(|&number| format.encode(number) as u8)
                .collect();
            factor.bytes.push(match format.width() {
                4 => codes.chunks(2).map(|pair| pair[0] | pair[1] << 4).collect(),
                _ => codes,
            });
            let scale = |k: usize| 2f64.powi(i32::from(scales[k / 32]) - 127);
            factor
                .values
                .push((0..DEPTH).map(|k| numbers[k] * scale(k)).collect());
        }
        factor
    }
}

fn check_product(folder: &Path, name: &str) -> BTreeSet<&'static str> {
    let mut random = Rng::with_seed(8);
    let [a, b] = [&name[..4], &name[5..9]].map(|format| match format {
        "e4m3" => Factor::random(float::FP8, &mut random),
        "e5m2" => Factor::random(float::BF8, &mut random),
        _ => Factor::random(float::FP4, &mut random),
    });
    let mut rows_of_b = Vec::new();
    for row in 0..b.bytes[0].len() {
        rows_of_b.extend(b.bytes.iter().map(|column| column[row]));
    }

    let program = Program::load(&fs::read(folder.join(format!("{name}.hsaco"))).unwrap());
    let inputs = [&a.bytes.concat(), &a.scales, &rows_of_b, &b.scales]
        .map(|bytes| program.upload(bytes).address);
    let c = program.upload(&[f32::NAN; SIZE * SIZE]);
    // Triton adds two pointers to scratch memory, which this kernel does not use.
    let args = [&inputs[..], &[c.address, 0, 0]].concat();
    let waves: u32 = name.rsplit('-').next().unwrap().parse().unwrap();
    let mut launch = Launch::new([1; 3], [64 * waves, 1, 1], bytemuck::cast_slice(&args));
    launch.dynamic_lds = fs::read_to_string(folder.join(format!("{name}.lds")))
        .unwrap()
        .parse()
        .unwrap();
    program.launch("product", &launch).unwrap();

    let mut expected = Vec::new();
    for row in &a.values {
        for column in &b.values {
            expected.push(row.iter().zip(column).map(|(a, b)| a * b).sum::<f64>() as f32);
        }
    }
    assert!(program.download::<f32>(c) == expected, "{name}");
    program.module.reached()
}
