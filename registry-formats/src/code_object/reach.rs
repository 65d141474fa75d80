//! Digests of kernels together with what they reach in their object: functions and data.
//!
//! Only what a loader sees is used, so a stripped copy has the same digests. Addresses are replaced
//! by what lies there, so a kernel that has only moved keeps its digest too. Without the symbols
//! that stripping removes, two things cannot be told apart, and so count as one:
//!
//! - neighbouring functions that are not exported;
//! - all the object's data, as compilers fold the `- 8` of `table[i - 8]` into the table's address,
//!   which then lies in something else.

use std::collections::{BTreeSet, HashMap};
use std::iter;
use std::ops::Range;

use registry_model::digest::Sha256;
use registry_model::target::Processor;

use super::elf::Loaded;
use super::fingerprint::own_addresses;
use super::{AmdKernel, CodeObject};

/// What linkers put between functions: zeros, `s_nop` or `s_code_end`.
const PADDING: [[u8; 4]; 3] = [[0; 4], [0, 0, 0x80, 0xbf], [0, 0, 0x9f, 0xbf]];

/// Clang names a byte of each object after a hash of its command line.
const UNIT_ID: &str = "__hip_cuid_";

/// An exported function, or all the code between two of them.
struct Piece {
    addresses: Range<u64>,
    /// Where its first instruction lies, after any padding.
    start: u64,
    /// The digest of its code without the distances to `targets`.
    digest: Sha256,
    /// The addresses that it computes; `None` if it may reach anything.
    targets: Option<Vec<u64>>,
}

/// A loaded object. Both lists are sorted by address.
struct Image<'a> {
    code: Vec<Piece>,
    /// All but the kernels' descriptors.
    data: Vec<Loaded<'a>>,
}

/// An address, in terms that do not change when code moves.
#[derive(Debug)]
#[expect(dead_code, reason = "the fields are hashed as `Debug` writes them")]
enum Place {
    /// In the piece that a walk found as its `nth`.
    Code { nth: usize, offset: u64 },
    /// In or near [`Image::data`] at this index.
    Data { index: usize, offset: i64 },
}

/// A walk through the pieces that call each other.
#[derive(Default)]
struct Walk {
    /// Indexes of [`Image::code`], in the order in which they were found.
    found: Vec<usize>,
    positions: HashMap<usize, usize>,
    /// What was found, to be hashed.
    text: String,
    may_use_data: bool,
}

impl<'a> CodeObject<'a> {
    /// For each kernel's name, a digest that changes whenever what the kernel does may have.
    /// A kernel with no descriptor has none.
    pub fn code_digests(&self) -> HashMap<&'a str, Sha256> {
        let image = Image::of(self);
        let data = image.as_ref().and_then(|image| image.digest_of_data(self));
        let mut whole = None;
        let mut digests = HashMap::new();
        for kernel in &self.kernels {
            let Some(descriptor) = &kernel.descriptor else {
                continue;
            };
            let entry = descriptor.entry_address;
            // Assembly may give its function no size.
            let exact = match &image {
                Some(image) if !kernel.code.is_empty() => image.digest_from(entry, data),
                _ => None,
            };
            let mut bytes = self.setup(kernel, descriptor);
            if let Some(digest) = exact {
                bytes.extend(digest.0);
            } else {
                bytes.extend(whole.get_or_insert_with(|| self.digest_of_image()).0);
                bytes.extend(entry.to_le_bytes());
            }
            digests.insert(kernel.name, Sha256::of(&bytes));
        }
        digests
    }

    fn digest_of_image(&self) -> Sha256 {
        let mut text = String::new();
        for section in self.elf.loaded_sections() {
            text += &format!("{} {}", section.address, contents(&section));
        }
        for it in self.elf.dynamic_relocations().unwrap_or_default() {
            let target = it.target.map(|it| (it.address, self.elf.name_of(&it)));
            text += &format!("{:?}", (it.kind, it.address, it.addend, target));
        }
        for global in self
            .globals
            .iter()
            .filter(|it| !it.name.starts_with(UNIT_ID))
        {
            text += &format!("{:?}", (global.name, global.address, global.size));
        }
        Sha256::of(text.as_bytes())
    }
}

fn contents(part: &Loaded<'_>) -> String {
    format!("{} {}", part.size, Sha256::of(part.bytes))
}

impl<'a> Image<'a> {
    /// `None` if the loader changes the code, if a kernel overlaps another function, or if the
    /// tables cannot be read.
    fn of(object: &CodeObject<'a>) -> Option<Self> {
        let (mut cuts, mut exported) = (BTreeSet::new(), BTreeSet::new());
        for symbol in object.elf.symbols().ok()? {
            // A label with no size may lie within a function.
            if symbol.is_function && symbol.size > 0 {
                exported.insert(symbol.address);
                cuts.extend([symbol.address, symbol.address.checked_add(symbol.size)?]);
            }
        }
        let mut descriptors = BTreeSet::new();
        for descriptor in object.kernels.iter().filter_map(|it| it.descriptor) {
            descriptors.insert(descriptor.address);
            cuts.extend([descriptor.address, descriptor.address.checked_add(64)?]);
        }
        let (mut code, mut data) = (Vec::new(), Vec::new());
        for section in object.elf.loaded_sections() {
            let end = section.address.checked_add(section.size)?;
            let mut start = section.address;
            for &cut in cuts.range(start + 1..end).chain(iter::once(&end)) {
                let part = section.part(start..cut);
                if section.is_code {
                    let is_exported = exported.contains(&start);
                    code.extend(Piece::of(&part, is_exported, section.address..end, object));
                } else if !descriptors.contains(&start) {
                    data.push(part);
                }
                start = cut;
            }
        }
        let image = Self { code, data };
        let relocations = object.elf.dynamic_relocations().ok()?;
        let is_patched = |address| image.piece_at(address).is_some();
        let is_whole = |kernel: &AmdKernel<'_>| {
            let entry = kernel.descriptor.map_or(0, |it| it.entry_address);
            let code = entry..entry.saturating_add(kernel.code.len() as u64);
            cuts.range(code).nth(1).is_none()
        };
        let is_plain = !relocations.iter().any(|it| is_patched(it.address))
            && object.kernels.iter().all(is_whole);
        is_plain.then_some(image)
    }

    fn piece_at(&self, address: u64) -> Option<usize> {
        let after = self
            .code
            .partition_point(|it| it.addresses.start <= address);
        let piece = self.code[..after].last()?;
        piece.addresses.contains(&address).then_some(after - 1)
    }

    /// The digest of the code at `entry` and of all that it reaches; `None` if that is not known.
    fn digest_from(&self, entry: u64, data: Option<Sha256>) -> Option<Sha256> {
        self.piece_at(entry)?;
        let mut walk = Walk::default();
        walk.note(entry, self);
        walk.finish(self)?;
        if walk.may_use_data {
            walk.text += &data?.to_string();
        }
        Some(Sha256::of(walk.text.as_bytes()))
    }

    /// The digest of the data, of the names that the host finds it by, and of the functions that
    /// it points to; `None` if those may reach anything.
    fn digest_of_data(&self, object: &CodeObject<'_>) -> Option<Sha256> {
        let mut walk = Walk::default();
        walk.text.extend(self.data.iter().map(contents));
        let mut globals = Vec::from_iter(&object.globals);
        globals.retain(|global| !global.name.starts_with(UNIT_ID));
        globals.sort_by_key(|global| global.name);
        for global in globals {
            walk.text += &format!("{:?} {}", global.name, global.size);
            walk.note(global.address, self);
        }
        for relocation in object.elf.dynamic_relocations().ok()? {
            walk.text += &relocation.kind.to_string();
            walk.note(relocation.address, self);
            let base = match &relocation.target {
                Some(target) if !target.is_defined => {
                    walk.text += &format!("{:?}", (object.elf.name_of(target), relocation.addend));
                    continue;
                }
                Some(target) => target.address,
                None => 0,
            };
            walk.note(base.wrapping_add_signed(relocation.addend), self);
        }
        walk.finish(self)?;
        Some(Sha256::of(walk.text.as_bytes()))
    }
}

impl Walk {
    /// Notes that what was walked so far has this address.
    fn note(&mut self, address: u64, image: &Image<'_>) {
        let place = if let Some(index) = image.piece_at(address) {
            let nth = *self.positions.entry(index).or_insert(self.found.len());
            if nth == self.found.len() {
                self.found.push(index);
            }
            let offset = address.wrapping_sub(image.code[index].start);
            Place::Code { nth, offset }
        } else {
            let index = (image.data).partition_point(|it| it.address + it.size < address);
            let near = image.data.get(index).or(image.data.last());
            let offset = address.wrapping_sub(near.map_or(0, |it| it.address)) as i64;
            Place::Data { index, offset }
        };
        // Any address but the start of a function may be that of a table, less a constant.
        self.may_use_data |= !matches!(place, Place::Code { offset: 0, .. });
        self.text += &format!("{place:?}");
    }

    /// Follows the pieces that were found to all that they reach. Fails if that is not known.
    fn finish(&mut self, image: &Image<'_>) -> Option<()> {
        let mut next = 0;
        while let Some(&index) = self.found.get(next) {
            let piece = &image.code[index];
            self.text += &piece.digest.to_string();
            for &target in piece.targets.as_ref()? {
                self.note(target, image);
            }
            next += 1;
        }
        Some(())
    }
}

impl Piece {
    /// `None` if `part` is only padding.
    fn of(
        part: &Loaded<'_>,
        is_exported: bool,
        section: Range<u64>,
        object: &CodeObject<'_>,
    ) -> Option<Self> {
        let (words, odd_bytes) = part.bytes.as_chunks();
        let is_code = |word| is_exported || !PADDING.contains(word);
        let first = words.iter().position(is_code)?;
        let last = words.iter().rposition(is_code)?;
        let start = part.address + 4 * first as u64;
        let mut words = words[first..=last].to_vec();
        let mut targets = Some(Vec::new());
        for at in own_addresses(words.as_flattened(), object.target.processor()) {
            match (take_distance(&mut words[at..]), &mut targets) {
                // The instruction gives the address of the next one.
                (Some(distance), Some(targets)) => {
                    targets.push((start + 4 * (at as u64 + 1)).wrapping_add(distance));
                }
                _ => targets = None,
            }
        }
        let addresses = part.address..part.address + part.size;
        let mut branches = branch_targets(&words, start, object.target.processor());
        if branches.any(|target| section.contains(&target) && !addresses.contains(&target)) {
            targets = None;
        }
        Some(Self {
            addresses,
            start,
            digest: Sha256::of(&[words.as_flattened(), odd_bytes].concat()),
            targets,
        })
    }
}

/// Where the relative branches and calls among `words`, which lie at `start`, lead. Only assembly
/// leaves its function in that way. A constant may pass for a branch, which errs on the safe side.
fn branch_targets(
    words: &[[u8; 4]],
    start: u64,
    processor: Processor,
) -> impl Iterator<Item = u64> {
    /// An `s_call_b64` has the register for the return address in these bits of its high half.
    const REGISTER: u16 = 0x7f;

    // The high halves of `s_branch` to `s_cbranch_execnz`, and of `s_call_b64`.
    let name = processor.to_string();
    let (branches, call) = match name.get(..5) {
        Some("gfx11" | "gfx12") => (0xbfa0..=0xbfa6, 0xba00),
        Some("gfx10") => (0xbf82..=0xbf89, 0xbb00),
        _ => (0xbf82..=0xbf89, 0xba80),
    };
    words
        .iter()
        .zip(1_u64..)
        .filter_map(move |(&[a, b, c, d], count)| {
            let next = start.wrapping_add(4 * count);
            let operation = u16::from_le_bytes([c, d]);
            let distance = 4 * i64::from(i16::from_le_bytes([a, b]));
            let is_branch = branches.contains(&operation) || operation & !REGISTER == call;
            is_branch.then(|| next.wrapping_add_signed(distance))
        })
}

/// Reads and clears the distance that is added to the result of the `s_getpc_b64` which starts
/// `words`. `None` unless that is done as LLVM does it: with a literal for each half.
fn take_distance(words: &mut [[u8; 4]]) -> Option<u64> {
    const S_ADD_U32: u32 = 0x8000_ff00;
    const S_ADDC_U32: u32 = 0x8200_ff00;
    const S_SEXT_I32_I16: u32 = 0xbe80_0f00;
    /// The high halves of `s_nop`, `s_delay_alu` and `s_wait_alu`.
    const WAITS: [u32; 3] = [0xbf80, 0xbf87, 0xbf88];

    let low = u32::from(words[0][2] & 0x7f);
    let in_place = |instruction: u32, register: u32| instruction | register << 16 | register;
    let mut rest = words[1..].iter_mut();
    let mut take_literal = |addition: u32| loop {
        let word = u32::from_le_bytes(*rest.next()?);
        if word == addition {
            return Some(u64::from(u32::from_le_bytes(std::mem::take(rest.next()?))));
        }
        // On gfx12 the address comes without its sign.
        if !WAITS.contains(&(word >> 16)) && word != in_place(S_SEXT_I32_I16, low + 1) {
            return None;
        }
    };
    let low_half = take_literal(in_place(S_ADD_U32, low))?;
    let high_half = take_literal(in_place(S_ADDC_U32, low + 1))?;
    Some(high_half << 32 | low_half)
}
