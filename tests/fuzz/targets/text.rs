//! The small languages that people write: target IDs, patterns, hash lists and types; and a `.ttir`.

#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use registry_formats::hash_list;
use registry_formats::types::Ttir;
use registry_model::contract::{Condition, Expression};
use registry_model::layout::{Slot, VALUE};
use registry_model::target::TargetId;
use registry_model::types::{ArgType, CType, Field, Parameter};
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
    round_trip::<Expression>(input);
    round_trip::<Condition>(input);
    round_trip::<CType>(input);
    round_trip::<Parameter>(input);
    round_trip::<Field>(input);
    TargetId::from_device_name(input);
    _ = hash_list::parse(input);
    let slot = Slot {
        offset: 0,
        size: 4,
        kind: VALUE,
        name: None,
    };
    let ttir = format!("tt.func public @k({input}");
    if let Some(ttir) = Ttir::read(ttir.as_bytes(), "k", &[slot], 0) {
        let parameter = &ttir.evidence.args[0];
        assert_eq!(parameter.to_string().parse().as_ref(), Ok(parameter));
    }
    assert!(!text::printable(input).contains(char::is_control));
    assert!(pattern::matches(&pattern::escape(input), input));
    if let Some((first, second)) = input.split_once(' ') {
        pattern::matches(first, second);
        text::closest(first, [second]);
    }
});
