//! FNV-1a identifies a module; only SHA-256 pins one.

const FNV_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0000_0100_0000_01b3;

/// The 64-bit FNV-1a hash.
pub fn fnv1a(mut bytes: &[u8]) -> u64 {
    let mut hash = FNV_BASIS;
    // A slice pattern costs no calls in an unoptimised build script; an iterator would.
    while let [byte, rest @ ..] = bytes {
        hash = (hash ^ *byte as u64).wrapping_mul(FNV_PRIME);
        bytes = rest;
    }
    hash
}

/// [`fnv1a`] of each input. One hash waits on its own multiplications, so four in step take
/// hardly longer than one.
pub fn fnv1a_each(inputs: &[&[u8]]) -> Vec<u64> {
    let mut hashes = vec![FNV_BASIS; inputs.len()];
    // Longest last, and so first to start: the lanes then end close together.
    let mut waiting: Vec<(usize, &[u8])> = inputs.iter().copied().enumerate().collect();
    waiting.sort_by_key(|(_, bytes)| bytes.len());
    let mut running = Vec::new();
    loop {
        running.extend(waiting.drain(waiting.len().saturating_sub(4 - running.len())..));
        let Some(length) = running.iter().map(|(_, rest)| rest.len()).min() else {
            return hashes;
        };
        // A lane with no input of its own repeats another's.
        let lanes: [_; 4] = std::array::from_fn(|lane| running[lane % running.len()]);
        let mut state = lanes.map(|(index, _)| hashes[index]);
        let [a, b, c, d] = lanes.map(|(_, rest)| &rest[..length]);
        for at in 0..length {
            state[0] = (state[0] ^ a[at] as u64).wrapping_mul(FNV_PRIME);
            state[1] = (state[1] ^ b[at] as u64).wrapping_mul(FNV_PRIME);
            state[2] = (state[2] ^ c[at] as u64).wrapping_mul(FNV_PRIME);
            state[3] = (state[3] ^ d[at] as u64).wrapping_mul(FNV_PRIME);
        }
        for ((index, rest), hash) in running.iter_mut().zip(state) {
            hashes[*index] = hash;
            *rest = &rest[length..];
        }
        running.retain(|(_, rest)| !rest.is_empty());
    }
}

/// The SHA-256 digest.
#[cfg(feature = "sha256")]
pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    use sha2::Digest;
    sha2::Sha256::digest(bytes).into()
}

/// Two lower-case hex digits for each byte.
pub fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut text = String::with_capacity(bytes.len() * 2);
    for &byte in bytes {
        text.push(DIGITS[(byte >> 4) as usize] as char);
        text.push(DIGITS[(byte & 15) as usize] as char);
    }
    text
}
