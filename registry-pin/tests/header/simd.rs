//! What CUDA's functions on the halves and bytes of a word must give, by Rust's own integers.

/// Checks each line such as `simd addss 4 = unsigned 7` for the inputs of the last `given` before it.
pub(crate) fn check(output: &str) {
    let mut count = 0;
    let mut inputs = (0, 0);
    for line in output.lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["given", "unsigned", a, "unsigned", b] => {
                inputs = (a.parse().unwrap(), b.parse().unwrap());
            }
            ["simd", name, lanes, "=", "unsigned", found] => {
                let expected = of_words(name, lanes.parse().unwrap(), inputs.0, inputs.1);
                assert_eq!(found.parse(), Ok(expected), "{line} of {inputs:x?}");
                count += 1;
            }
            _ => {}
        }
    }
    assert_eq!(count, 82 * 7 * 7);
}

fn of_words(name: &str, lanes: u32, a: u32, b: u32) -> u32 {
    let mut result = 0;
    for shift in (0..32).step_by(32 / lanes as usize) {
        let lane = match lanes {
            2 => of_halves(name, (a >> shift) as u16, (b >> shift) as u16),
            _ => of_bytes(name, (a >> shift) as u8, (b >> shift) as u8),
        };
        result += if name.starts_with("sad") {
            lane
        } else {
            lane << shift
        };
    }
    result
}

macro_rules! of_lanes {
    ($function:ident, $Unsigned:ty, $Signed:ty) => {
        fn $function(name: &str, a: $Unsigned, b: $Unsigned) -> u32 {
            let signed_a = a as $Signed;
            let signed_b = b as $Signed;
            let truth = |test: &str| {
                let order = if test.ends_with('s') {
                    signed_a.cmp(&signed_b)
                } else {
                    a.cmp(&b)
                };
                match &test[..2] {
                    "eq" => order.is_eq(),
                    "ne" => order.is_ne(),
                    "lt" => order.is_lt(),
                    "le" => order.is_le(),
                    "gt" => order.is_gt(),
                    _ => order.is_ge(),
                }
            };
            let lane = match name {
                "abs" => signed_a.unsigned_abs(),
                "absss" => signed_a.saturating_abs() as $Unsigned,
                "neg" => a.wrapping_neg(),
                "negss" => signed_a.saturating_neg() as $Unsigned,
                "add" => a.wrapping_add(b),
                "addss" => signed_a.saturating_add(signed_b) as $Unsigned,
                "addus" => a.saturating_add(b),
                "sub" => a.wrapping_sub(b),
                "subss" => signed_a.saturating_sub(signed_b) as $Unsigned,
                "subus" => a.saturating_sub(b),
                "haddu" => a.midpoint(b),
                "avgs" => {
                    f64::midpoint(signed_a.into(), signed_b.into()).round() as $Signed as $Unsigned
                }
                "avgu" => f64::midpoint(a.into(), b.into()).round() as $Unsigned,
                "absdiffs" | "sads" => signed_a.abs_diff(signed_b),
                "absdiffu" | "sadu" => a.abs_diff(b),
                "mins" => signed_a.min(signed_b) as $Unsigned,
                "minu" => a.min(b),
                "maxs" => signed_a.max(signed_b) as $Unsigned,
                "maxu" => a.max(b),
                _ if !truth(&name[3..]) => 0,
                _ if name.starts_with("set") => 1,
                _ => <$Unsigned>::MAX,
            };
            lane.into()
        }
    };
}

of_lanes!(of_halves, u16, i16);
of_lanes!(of_bytes, u8, i8);
