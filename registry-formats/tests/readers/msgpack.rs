use registry_formats::msgpack::{Reader, Token};

/// One of each encoding in the MessagePack specification.
const ENCODINGS: &[(&[u8], Token<'_>)] = &[
    (b"\x7f", Token::Uint(127)),
    (b"\xe0", Token::Negative(-32)),
    (b"\xc0", Token::Nil),
    (b"\xc2", Token::Bool(false)),
    (b"\xc3", Token::Bool(true)),
    (b"\xcc\xff", Token::Uint(255)),
    (b"\xcd\x01\x02", Token::Uint(0x102)),
    (b"\xce\x01\x02\x03\x04", Token::Uint(0x102_0304)),
    (
        b"\xcf\xff\xff\xff\xff\xff\xff\xff\xff",
        Token::Uint(u64::MAX),
    ),
    (b"\xd0\x80", Token::Negative(-128)),
    (b"\xd1\x01\x00", Token::Uint(256)),
    (b"\xd2\xff\xff\xff\xfe", Token::Negative(-2)),
    (b"\xd3\x80\0\0\0\0\0\0\0", Token::Negative(i64::MIN)),
    (b"\xca\x3f\xc0\0\0", Token::Float(1.5)),
    (b"\xcb\x3f\xf8\0\0\0\0\0\0", Token::Float(1.5)),
    (b"\xa2hi", Token::Str(b"hi")),
    (b"\xd9\x02hi", Token::Str(b"hi")),
    (b"\xda\0\x02hi", Token::Str(b"hi")),
    (b"\xdb\0\0\0\x02hi", Token::Str(b"hi")),
    (b"\xc4\x01x", Token::Bin(b"x")),
    (b"\xc5\0\x01x", Token::Bin(b"x")),
    (b"\xc6\0\0\0\x01x", Token::Bin(b"x")),
    (b"\xd4\xffx", Token::Ext(-1, b"x")),
    (
        b"\xd8\x050123456789abcdef",
        Token::Ext(5, b"0123456789abcdef"),
    ),
    (b"\xc7\x01\x05x", Token::Ext(5, b"x")),
    (b"\xc9\0\0\0\x01\x05x", Token::Ext(5, b"x")),
    (b"\x92\x01\x91\x02", Token::Array(2)),
    (b"\xdc\0\x01\x01", Token::Array(1)),
    (b"\xdd\0\0\0\x01\x01", Token::Array(1)),
    (b"\x81\x01\x02", Token::Map(1)),
    (b"\xde\0\x01\x01\x02", Token::Map(1)),
    (b"\xdf\0\0\0\x01\x01\x02", Token::Map(1)),
];

#[test]
fn every_encoding_is_read_and_skipped_whole() {
    for &(bytes, token) in ENCODINGS {
        assert_eq!(Reader::new(bytes).token(), Ok(token));
        let mut reader = Reader::new(bytes);
        assert_eq!(
            (reader.skip(), reader.rest()),
            (Ok(()), &[][..]),
            "{token:?}"
        );
        for length in 0..bytes.len() {
            assert!(
                Reader::new(&bytes[..length]).skip().is_err(),
                "{token:?} cut to {length}"
            );
        }
    }
}

#[test]
fn a_value_of_the_wrong_kind_is_refused() {
    assert!(Reader::new(b"\xc1").token().is_err());
    assert!(Reader::new(b"\xff").uint().is_err());
    assert!(Reader::new(b"\xa1\xff").str().is_err());
    assert!(Reader::new(b"\xcf\0\0\0\x01\0\0\0\0").u32().is_err());
}
