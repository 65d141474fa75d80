//! Reading text, showing names that came from a file, and suggesting one for a misspelling.

use std::borrow::Cow;

/// The text of a UTF-8 file, however it was saved: with no byte-order mark, and with `\n` at the
/// end of each line.
#[cfg(feature = "audit")]
pub fn decode(bytes: &[u8]) -> std::io::Result<String> {
    match str::from_utf8(bytes) {
        Ok(_) => Ok(decode_lossy(bytes)),
        Err(_) => Err(std::io::Error::new(
            std::io::ErrorKind::InvalidData,
            "it is not UTF-8 text",
        )),
    }
}

/// [`decode`] for a file that is some other tool's to judge, such as a C source with a comment in
/// Latin-1. A byte that is not UTF-8 becomes U+FFFD.
#[cfg(feature = "audit")]
pub fn decode_lossy(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Returns `name` with each character that could act on a terminal, end a line, or hide or
/// reorder text written as a Rust escape such as `\u{1b}`.
pub fn printable(name: &str) -> Cow<'_, str> {
    if name.chars().all(is_harmless) {
        return Cow::Borrowed(name);
    }
    let mut text = String::with_capacity(name.len());
    for character in name.chars() {
        if is_harmless(character) {
            text.push(character);
        } else {
            text.extend(character.escape_debug());
        }
    }
    Cow::Owned(text)
}

fn is_harmless(character: char) -> bool {
    matches!(character, ' '..='~') || character.escape_debug().len() == 1
}

/// The candidate that `name` is most likely a misspelling of; the first of those equally near.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut allowed = (name.len() / 3).clamp(1, 8);
    let mut best = None;
    for candidate in candidates {
        match distance(name, candidate, allowed) {
            Some(0) => return Some(candidate),
            Some(found) => {
                best = Some(candidate);
                allowed = found - 1;
            }
            None => {}
        }
    }
    best
}

/// The number of insertions, deletions, substitutions and swaps of neighbours that turn `a` into
/// `b`, ignoring ASCII case, if that is at most `limit`.
fn distance(a: &str, b: &str, limit: usize) -> Option<usize> {
    // The cost is the product of the lengths, and a library has thousands of long, similar symbols.
    // So only the part between the first and the last difference is compared, if that is short.
    const LONGEST_COMPARED: usize = 32;

    let is_same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    if a.len().abs_diff(b.len()) > limit {
        return None;
    }
    let start = a.bytes().zip(b.bytes()).take_while(is_same).count();
    let end = a
        .bytes()
        .rev()
        .zip(b.bytes().rev())
        .take_while(is_same)
        .count();
    let end = end.min(a.len() - start).min(b.len() - start);
    let [a, b] = [a, b].map(|text| &text.as_bytes()[start..text.len() - end]);
    if a.len() > LONGEST_COMPARED {
        return None;
    }
    let [a, b] = [a, b].map(|part| String::from_utf8_lossy(part).to_ascii_lowercase());
    Some(strsim::osa_distance(&a, &b)).filter(|&found| found <= limit)
}
