use registry_formats::hash_list;

#[test]
fn a_hash_list_reads_the_same_however_it_was_saved() {
    let clean = hash_list::parse("# releases\nenc0 00ab12\n\nenc0 ffffffffffffffff\n").unwrap();
    let hashes: Vec<_> = clean
        .iter()
        .map(|entry| (&*entry.name, entry.hash.0, entry.line))
        .collect();
    assert_eq!(hashes, [("enc0", 0xab12, 2), ("enc0", u64::MAX, 4)]);
    let saved = "# releases\r\n enc0\t0xAB12  # v1\r\n\t\r\nenc0 0XFFFFFFFFFFFFFFFF#v2";
    assert_eq!(hash_list::parse(saved).unwrap(), clean);
}

#[test]
fn a_malformed_hash_line_is_an_error_with_its_number() {
    for line in [
        "enc0",
        "enc0 12g4",
        "enc0 +1",
        "enc0 0x",
        "a 1 2",
        "a 10000000000000000",
        "=======",
    ] {
        let message = hash_list::parse(&format!("ok 1\n{line}\n"))
            .unwrap_err()
            .to_string();
        assert!(message.starts_with("line 2: "), "{message}");
    }
}
