//! The binary digits of 2/π, worked out so that no table is checked against a copy of itself.

use std::sync::LazyLock;

/// A fixed-point number, most significant word first. The first word is its whole part.
type Fixed = [u32; 42];

/// The digits after the point.
pub static TWO_OVER_PI: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let half_pi = half_pi();
    let mut remainder = one();
    let mut digits = Vec::new();
    for _ in 0..1280 {
        remainder = multiply_add(remainder, 2, [0; 42]);
        digits.push(remainder >= half_pi);
        if remainder >= half_pi {
            remainder = multiply_add(half_pi, -1, remainder);
        }
    }
    digits
});

fn one() -> Fixed {
    std::array::from_fn(|index| u32::from(index == 0))
}

/// Newton's series, 1 + 1/3 (1 + 2/5 (1 + 3/7 (...))), which gains a digit with each term.
fn half_pi() -> Fixed {
    let mut sum = one();
    for n in (1..1400).rev() {
        sum = multiply_add(divide(sum, 2 * n + 1), n as i64, one());
    }
    sum
}

fn multiply_add(number: Fixed, factor: i64, mut sum: Fixed) -> Fixed {
    let mut carry = 0;
    for (word, sum) in number.iter().zip(&mut sum).rev() {
        carry += i64::from(*word) * factor + i64::from(*sum);
        *sum = carry as u32;
        carry >>= 32;
    }
    sum
}

fn divide(mut number: Fixed, divisor: u64) -> Fixed {
    let mut remainder = 0;
    for word in &mut number {
        remainder = remainder << 32 | u64::from(*word);
        *word = (remainder / divisor) as u32;
        remainder %= divisor;
    }
    number
}
