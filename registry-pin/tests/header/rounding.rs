//! CUDA's `_rn` functions round once, whatever the flags. Rust's own arithmetic is the measure.

use registry_cpu::Launch;

use crate::Header;
use crate::machine::Program;

const THREADS: u32 = 2048;

/// Bits that look random.
fn scrambled(index: u32) -> u64 {
    let bits = (u64::from(index) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

macro_rules! check {
    ($function:ident, $Real:ty, |$a:ident| $($more:expr)?) => {
        /// Under fast math the compiler may assume that all is finite, so the edges are left out there.
        fn $function(program: &Program, with_edges: bool, context: &str) {
            let least = <$Real>::from_bits(1);
            let edges = [0.0, -0.0, 1.0, least, 77.0 * least, <$Real>::MAX, <$Real>::INFINITY, <$Real>::NAN];
            let mut inputs = Vec::new();
            for thread in 0..THREADS {
                for place in 0..3 {
                    inputs.push(match thread < 512 && with_edges {
                        true => edges[thread as usize >> (3 * place) & 7],
                        false => scrambled(3 * thread + place) as i64 as $Real / 1e18,
                    });
                }
            }
            let mut expected = Vec::new();
            for &[$a, b, c] in inputs.as_chunks().0 {
                let a = $a;
                expected.extend([a * b + c, a * b + c, a * b - c, (a + b) - b, a.mul_add(b, c)]);
                expected.extend([a / b, a / 3.0, 1.0 / a, a.abs().sqrt(), $($more)?]);
            }

            let bytes = Vec::from_iter(inputs.iter().flat_map(|input| input.to_le_bytes()));
            let size = size_of_val(&*expected);
            let addresses = [program.memory.allocate(&bytes), program.memory.allocate(&vec![0; size])];
            let args = addresses.map(u64::to_le_bytes);
            let launch = Launch::new([THREADS / 64, 1, 1], [64, 1, 1], args.as_flattened());
            program.run(stringify!($function), &launch).0.unwrap();
            let found = program.memory.read(addresses[1], size).unwrap();
            let columns = expected.len() / THREADS as usize;
            for (index, (expected, &found)) in expected.iter().zip(found.as_chunks().0).enumerate() {
                let found = <$Real>::from_le_bytes(found);
                assert!(
                    found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan(),
                    "{context}: result {} of {:?} is {found:e}, and not {expected:e}",
                    index % columns,
                    &inputs[index / columns * 3..][..3],
                );
            }
        }
    };
}

// Rounding twice does no harm here: integers show that for each float from 1 to 4.
check!(floats, f32, |a| (1.0 / f64::from(a.abs()).sqrt()) as f32);
check!(doubles, f64, |a|);

#[test]
#[ignore = "needs the device libraries, clang-19 and clang-22"]
fn no_flag_fuses_or_approximates_them() {
    for (clang, target) in [("clang-19", "gfx942"), ("clang-22", "gfx1100")] {
        for flag in ["-O2", "-ffast-math"] {
            let program =
                Program::compile("cuda/rounding.cu", clang, target, Header::Cuda, &[flag]);
            let context = format!("{clang} {flag} for {target}");
            floats(&program, flag == "-O2", &context);
            doubles(&program, flag == "-O2", &context);
        }
    }
}
