//! Expressions and conditions. They are Rust's, so rustc gives the expected values.

use proptest::prelude::*;
use registry_model::contract::{Condition, Expression, Operator, Variable};

fn evaluate(text: &str, [a, b, c]: [i128; 3]) -> Option<i128> {
    let value_of = |variable: &Variable| match &*variable.to_string() {
        "a" => Some(a),
        "b" => Some(b),
        "c" | "p.shape[1].c" => Some(c),
        other => panic!("{other}"),
    };
    text.parse::<Expression>().unwrap().evaluate(&value_of)
}

macro_rules! agree {
    ($values:expr; $($expression:expr),* $(,)?) => {$(
        let text = stringify!($expression);
        prop_assert_eq!(evaluate(text, $values), Some($expression as i128), "{}", text);
    )*};
}

proptest! {
    #[test]
    fn unsigned_values_are_those_of_rust(a in 0..5000u64, b in 1..300u64, c in 1..70u64) {
        agree!([a, b, c].map(i128::from);
            a + b * c, (a + b) * c, a / b / c, a / (b * c), a % b * c, a * b % c + 0x1_0,
            a.div_ceil(b) * c, c * a.next_multiple_of(b), (a + 1).min(b).max(c * 2),
            a + b.div_ceil(c + 1_000),
        );
    }

    #[test]
    fn signed_values_are_those_of_rust(a in -500..500i64, b in -500..500i64, c in 1..70i64) {
        agree!([a, b, c].map(i128::from);
            a - b - c, a - (b - c), (a - b) / c, (a - b) % c, a * -3 - -4, a.min(b).max(-7),
        );
    }

    #[test]
    fn rounding_up_is_the_ceiling_for_any_signs(a in -500..500i32, b in -70..70i32) {
        let ceiling = (b != 0).then(|| (f64::from(a) / f64::from(b)).ceil() as i128);
        prop_assert_eq!(Operator::DivCeil.apply(Some(a.into()), Some(b.into())), ceiling);
    }
}

#[test]
fn nothing_wraps_around() {
    let most = i128::from(u64::MAX);
    assert_eq!(evaluate("a + b", [most, 1, 0]), Some(1 << 64));
    assert_eq!(evaluate("a - b + c", [1, 3, 4]), Some(2));
    assert_eq!(evaluate("a * b * c", [most, most, 0]), None);
    for by_zero in [
        "a / b",
        "a % b",
        "a.div_ceil(b)",
        "c.min(a.next_multiple_of(b))",
    ] {
        assert_eq!(evaluate(by_zero, [1, 0, 1]), None, "{by_zero}");
    }
}

#[test]
fn text_reads_back_as_it_is_shown() {
    for (written, shown) in [
        ("a%2==0", "a % 2 == 0"),
        ("(a+b)*c<=0x10", "(a + b) * c <= 16"),
        ("p . shape [1].c\t!= -1", "p.shape[1].c != -1"),
        ("min(a + 1, b) > max(c, 2)", "(a + 1).min(b) > c.max(2)"),
        ("aligned( x,16 )", "aligned(x, 16)"),
        ("aligned >= 1", "aligned >= 1"),
    ] {
        let condition: Condition = written.parse().unwrap();
        assert_eq!(condition.to_string(), shown);
        assert_eq!(shown.parse(), Ok(condition));
    }
    let sum: Expression = "a + b".parse().unwrap();
    assert_eq!(sum.times(4).to_string(), "(a + b) * 4");
}

#[test]
fn a_mistake_is_answered_with_what_to_write() {
    for (text, advice) in [
        ("", "ends too soon"),
        ("n", "one of `== != < <= > >=`"),
        ("n = 4", "at `= 4`"),
        ("n > 0 && n < 4", "an item of its own"),
        ("0 < n < 4", "at `< 4`"),
        ("n as usize > 0", "leave out `as`"),
        ("n < 1 << 20", "at `<< 20`"),
        ("n > 4u32", "no suffix"),
        ("n > 1.5", "at `5`"),
        ("n > 18446744073709551616", "64 bits"),
        ("n.pow(2) > 1", "do without `pow`"),
        ("(n > 1", "write `)`"),
        ("n / 0 == 1", "divides by zero"),
        ("n % (2 - 2) == 1", "divides by zero"),
        ("(n + 1).x == 1", "has no parts"),
        ("1 < 2", "compare an argument"),
        ("aligned(x, 12)", "power of two"),
        ("aligned(x + 1, 4)", "takes a pointer"),
        ("größe > 1", "at `öße > 1`"),
        (
            &format!("n < 0{}", "+0xffffffffffffffff".repeat(26)),
            "500 characters",
        ),
        (&"(".repeat(17), "16 deep"),
        (&"n + ".repeat(100_000), "500 characters"),
    ] {
        let error = text.parse::<Condition>().unwrap_err();
        assert!(error.contains(advice), "{error}");
    }
}
