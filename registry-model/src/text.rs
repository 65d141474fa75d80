//! Showing names that came from a file, and suggesting one for a misspelling.

use std::borrow::Cow;
use std::mem;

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
    // The cap keeps the cost linear in the length of long mangled names.
    let mut allowed = (name.len() / 3).clamp(1, 8);
    let mut best = None;
    for candidate in candidates {
        match distance(name.as_bytes(), candidate.as_bytes(), allowed) {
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
fn distance(a: &[u8], b: &[u8], limit: usize) -> Option<usize> {
    if a.len().abs_diff(b.len()) > limit {
        return None;
    }
    let same = |i: usize, j: usize| a[i - 1].eq_ignore_ascii_case(&b[j - 1]);
    // The cell in row `i` and column `j` is the distance between the first `i` bytes of `a` and the
    // first `j` of `b`. Three rows are kept, and only cells near the diagonal can matter.
    let mut above: Vec<usize> = (0..=b.len()).collect();
    let mut two_above = above.clone();
    let mut row = above.clone();
    for i in 1..=a.len() {
        let first = i.saturating_sub(limit).max(1);
        let last = (i + limit).min(b.len());
        row[first - 1] = i;
        let mut least = i;
        for j in first..=last {
            let mut cost = above[j - 1] + usize::from(!same(i, j));
            cost = cost.min(above[j] + 1).min(row[j - 1] + 1);
            if i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j) {
                cost = cost.min(two_above[j - 2] + 1);
            }
            row[j] = cost;
            least = least.min(cost);
        }
        if least > limit {
            return None;
        }
        mem::swap(&mut two_above, &mut above);
        mem::swap(&mut above, &mut row);
    }
    Some(above[b.len()]).filter(|&found| found <= limit)
}
