//! The small languages that people write: target IDs, patterns, hash lists and types.

#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use registry_formats::hash_list;
use registry_model::target::TargetId;
use registry_model::types::{ArgType, CType, Field, Parameter, Product};
use registry_model::{pattern, text};

/// What was read is read again the same from how it is shown.
fn round_trip<T: FromStr + Display + PartialEq + Debug>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert_eq!(value.to_string().parse().ok(), Some(value));
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    round_trip::<TargetId>(input);
    round_trip::<ArgType>(input);
    round_trip::<Product>(input);
    round_trip::<CType>(input);
    round_trip::<Parameter>(input);
    round_trip::<Field>(input);
    TargetId::from_device_name(input);
    _ = hash_list::parse(input);
    assert!(!text::printable(input).contains(char::is_control));
    assert!(pattern::matches(&pattern::escape(input), input));
    if let Some((first, second)) = input.split_once(' ') {
        pattern::matches(first, second);
        text::closest(first, [second]);
    }
});
