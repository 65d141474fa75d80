//! Line tables, written and read back.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use registry_model::digest::Fnv1a;
use registry_model::lines::{LineTable, Location};

/// Line 300 is not exact.
fn at(file: &str, line: u32) -> Option<Location<'_>> {
    Some(Location {
        file,
        line,
        is_exact: line != 300,
    })
}

/// The bytes of a new table with these files and rows.
fn stored(files_and_rows: &[u8]) -> Vec<u8> {
    let mut bytes = [b"lines\0\x01", &[0; 32][..], files_and_rows].concat();
    bytes.extend(Fnv1a::of(&bytes).0.to_le_bytes());
    bytes
}

#[test]
fn the_format_is_the_documented_one() {
    let starts = BTreeMap::from([
        (0x100, at("k.hip", 12)),
        (0x104, at("k.hip", 12)),
        (0x108, at("a.h", 300)),
        (0x110, None),
    ]);
    let bytes = stored(b"\x02\x03a.h\x05k.hip\x03\x80\x02\x0c\x02\x08\xac\x02\x01\x08\x00");
    assert_eq!(LineTable::new(&starts).to_bytes(), bytes);

    let table = LineTable::parse(&bytes).unwrap();
    assert_eq!(table.locate(0xfc), None);
    assert_eq!(table.locate(0x104).unwrap().to_string(), "k.hip:12");
    assert_eq!(
        table.locate(0x10c).unwrap().to_string(),
        "a.h:300 or near it"
    );
    assert_eq!(table.locate(0x110), None);
}

#[test]
fn a_damaged_table_is_not_read() {
    let bytes = LineTable::new(&BTreeMap::from([(4, at("k.hip", 1))])).to_bytes();
    for index in 0..bytes.len() {
        assert_eq!(LineTable::parse(&bytes[..index]), None);
        let mut damaged = bytes.clone();
        damaged[index] ^= 1;
        assert_eq!(LineTable::parse(&damaged), None);
    }
}

proptest! {
    #[test]
    fn each_address_has_the_line_that_it_was_given(
        given in btree_map(any::<u64>(), proptest::option::of(("[ab]", 1..=u32::MAX)), 0..20),
    ) {
        let mut starts = BTreeMap::new();
        for (&address, place) in &given {
            starts.insert(address, place.as_ref().and_then(|(file, line)| at(file, *line)));
        }
        let table = LineTable::parse(&LineTable::new(&starts).to_bytes()).unwrap();
        for (&address, &location) in &starts {
            prop_assert_eq!(table.locate(address), location);
        }
    }

    #[test]
    fn no_content_causes_a_panic(content in vec(prop_oneof![0..4_u8, any::<u8>()], 0..12)) {
        if let Some(table) = LineTable::parse(&stored(&content)) {
            table.locate(u64::MAX);
            prop_assert_eq!(LineTable::parse(&table.to_bytes()), Some(table));
        }
    }
}
