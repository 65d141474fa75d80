//! NVIDIA fatbins, wherever they lie in a file. PTX and cubins are decoded; other entries are counted.

mod header;
mod payload;

use std::borrow::Cow;
use std::ops::Range;
use std::{fmt, iter};

use memchr::memmem::Finder;

use crate::bytes::{Fields, slice};
use crate::cubin::Cubin;
use crate::decompress::Method;
use crate::{Error, Result, host};
use header::{EntryHeader, KIND_CONCATENATED, KIND_CUBIN, KIND_LTO, KIND_PTX};
use payload::Payload;

/// The magic number, version 1, and a header size of 16.
const START: &[u8] = b"\x50\xed\x55\xba\x01\x00\x10\x00";
const HEADER_SIZE: u64 = 16;

/// One fatbin: the forms of one module for several GPUs.
#[derive(Clone)]
pub struct Fatbin<'a> {
    /// Where it starts in the bytes that were scanned.
    pub offset: usize,
    /// All its bytes as the file stores them, header included.
    pub bytes: &'a [u8],
    /// Its machine code, in order.
    pub cubins: Vec<CubinEntry<'a>>,
    /// How many entries are LTO IR.
    pub lto: usize,
    /// How many entries are of a kind that we do not know.
    pub unknown: usize,
    /// The payload of each entry that is neither PTX nor a cubin, as it is stored.
    others: Vec<&'a [u8]>,
    ptx: Vec<PtxEntry<'a>>,
}

/// A PTX module, as a fatbin stores it.
#[derive(Clone, Copy)]
pub struct PtxEntry<'a> {
    /// The compute capability that it is for, such as 90.
    pub sm: u32,
    /// Where its payload starts in the bytes that were scanned.
    pub offset: usize,
    payload: Payload<'a>,
}

/// A cubin, as a fatbin stores it.
#[derive(Clone, Copy)]
pub struct CubinEntry<'a> {
    /// The compute capability that it is for, such as 90.
    pub sm: u32,
    /// Where its payload starts in the bytes that were scanned.
    pub offset: usize,
    payload: Payload<'a>,
}

/// Every fatbin in a file, in order. Nothing is decoded.
pub fn scan(bytes: &[u8]) -> Result<Vec<Fatbin<'_>>> {
    scan_except(bytes, [])
}

/// Like [`scan`], but spares reading `taken`: ascending ranges known to hold something else.
pub fn scan_except(
    bytes: &[u8],
    taken: impl IntoIterator<Item = Range<usize>>,
) -> Result<Vec<Fatbin<'_>>> {
    host::check_whole(bytes)?;
    let finder = Finder::new(START);
    let mut fatbins = Vec::new();
    let mut from = 0;
    let end = bytes.len()..bytes.len();
    for next_taken in taken.into_iter().chain(iter::once(end)) {
        while let Some(gap) = bytes.get(from..next_taken.start)
            && let Some(found) = finder.find(gap)
        {
            let offset = from + found;
            from = offset + START.len();
            if offset == 0 || is_plausible(&bytes[offset..]) {
                let fatbin = Fatbin::at(bytes, offset)?;
                from = offset + fatbin.bytes.len();
                fatbins.push(fatbin);
            }
        }
        from = from.max(next_taken.end);
    }
    Ok(fatbins)
}

/// Tells a fatbin, even one cut short, from the constant in code that reads or writes them.
fn is_plausible(bytes: &[u8]) -> bool {
    let is_whole = stated_size(bytes).is_some_and(|size| size <= bytes.len() as u64);
    is_whole || starts_with_entry(bytes) == Some(true)
}

/// The size of the fatbin that starts `bytes`, header included.
fn stated_size(bytes: &[u8]) -> Option<u64> {
    let entries_size = Fields::at(bytes, START.len() as u64)?.u64()?;
    Some(entries_size.saturating_add(HEADER_SIZE))
}

fn starts_with_entry(fatbin: &[u8]) -> Option<bool> {
    let mut fields = Fields::at(fatbin, HEADER_SIZE)?;
    let kind = fields.u16()?;
    let version = fields.u16()?;
    Some(kind <= KIND_CONCATENATED && version == header::VERSION)
}

impl<'a> Fatbin<'a> {
    /// The fatbin that starts `bytes`, which may go on after it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(START) {
            return Err(Error::damaged("there is no fatbin header here"));
        }
        Self::at(bytes, 0)
    }

    /// Its PTX modules, in order.
    pub fn ptx_entries(&self) -> &[PtxEntry<'a>] {
        &self.ptx
    }

    /// Calls `visit` with each cubin, or with why it cannot be read. A fatbin that has PTX is known by
    /// that, and its cubins, which are many times as large, are left alone.
    pub fn read_cubins_unless_ptx(&self, visit: impl FnMut(&CubinEntry<'a>, Result<Cubin<'_>>)) {
        if self.ptx.is_empty() {
            self.read_cubins(visit);
        }
    }

    /// Calls `visit` with each cubin, or with why it cannot be read.
    pub fn read_cubins(&self, mut visit: impl FnMut(&CubinEntry<'a>, Result<Cubin<'_>>)) {
        for together in self.cubins.chunk_by(|a, b| a.offset == b.offset) {
            let decoded = together[0].payload.decode_all();
            for entry in together {
                let cubin = match &decoded {
                    Ok(all) => (entry.payload.place_in(all)).and_then(|it| Cubin::parse(&all[it])),
                    Err(error) => Err(error.clone()),
                };
                visit(
                    entry,
                    cubin.map_err(|error| error.within(format_args!("{entry:?}"))),
                );
            }
        }
    }

    /// The stored bytes of all that neither [`Self::ptx_entries`] nor
    /// [`Self::read_cubins_unless_ptx`] reads.
    pub fn unread_payloads(&self) -> Vec<&'a [u8]> {
        let mut payloads = self.others.clone();
        if !self.ptx.is_empty() {
            payloads.extend(self.cubins.iter().map(CubinEntry::stored));
        }
        // Concatenated modules share one.
        payloads.dedup_by_key(|payload| payload.as_ptr());
        payloads
    }

    fn at(file: &'a [u8], offset: usize) -> Result<Self> {
        Self::read(&file[offset..], offset)
            .map_err(|error| error.within(format_args!("fatbin at offset {offset:#x}")))
    }

    fn read(rest: &'a [u8], offset: usize) -> Result<Self> {
        let size = stated_size(rest).ok_or_else(|| Error::cut_short("its header"))?;
        let bytes = slice(rest, 0, size)
            .ok_or_else(|| Error::cut_short(format_args!("its {size} bytes")))?;
        let mut fatbin = Self {
            offset,
            bytes,
            cubins: Vec::new(),
            lto: 0,
            unknown: 0,
            others: Vec::new(),
            ptx: Vec::new(),
        };
        let mut at = HEADER_SIZE;
        while at < size {
            let position = offset as u64 + at;
            let entry = EntryHeader::read(bytes, at)
                .filter(|entry| u64::from(entry.header_size) >= header::SIZE)
                .ok_or_else(|| entry_outside(position))?;
            let start = at + u64::from(entry.header_size);
            let stored =
                slice(bytes, start, entry.payload_size).ok_or_else(|| entry_outside(position))?;
            let mut payload = Payload::new(&entry, stored);
            let payload_offset = offset + start as usize;
            if entry.kind == KIND_CONCATENATED {
                let modules = header::concatenated_modules(&bytes[at as usize..start as usize])
                    .map_err(|it| it.within(format_args!("the entry at offset {position:#x}")))?;
                for (module, part) in modules {
                    payload.part = Some(part);
                    fatbin.add(&module, payload_offset, payload);
                }
            } else {
                fatbin.add(&entry, payload_offset, payload);
            }
            at = start + stored.len() as u64;
        }
        Ok(fatbin)
    }

    fn add(&mut self, header: &EntryHeader, offset: usize, payload: Payload<'a>) {
        let sm = header.sm;
        match header.kind {
            KIND_PTX => self.ptx.push(PtxEntry {
                sm,
                offset,
                payload,
            }),
            KIND_CUBIN => self.cubins.push(CubinEntry {
                sm,
                offset,
                payload,
            }),
            KIND_LTO => self.lto += 1,
            _ => self.unknown += 1,
        }
        if !matches!(header.kind, KIND_PTX | KIND_CUBIN) {
            self.others.push(payload.stored);
        }
    }
}

fn entry_outside(offset: u64) -> Error {
    Error::damaged(format_args!(
        "the entry at offset {offset:#x} does not fit in it"
    ))
}

impl<'a> PtxEntry<'a> {
    /// How it is compressed, if by a method that we know.
    pub fn method(&self) -> Option<Method> {
        self.payload.method()
    }

    /// About how many bytes [`Self::decode`] will give, if the header is right.
    pub fn decoded_size(&self) -> u64 {
        self.payload.module_size()
    }

    /// The PTX text, less its trailing NULs. It is the vendor's: never write it out.
    pub fn decode(&self) -> Result<Cow<'a, [u8]>> {
        let mut text = self.payload.decode_all().map_err(|it| self.locate(it))?;
        let mut place = self.payload.place_in(&text).map_err(|it| self.locate(it))?;
        let last = text[place.clone()].iter().rposition(|&byte| byte != 0);
        place.end = place.start + last.map_or(0, |last| last + 1);
        match &mut text {
            Cow::Borrowed(text) => *text = &text[place],
            Cow::Owned(text) => {
                text.truncate(place.end);
                text.drain(..place.start);
            }
        }
        Ok(text)
    }

    /// Adds this entry's place to an error about its contents.
    pub fn locate(&self, error: Error) -> Error {
        error.within(format_args!("{self:?}"))
    }
}

impl<'a> CubinEntry<'a> {
    /// How it is compressed, if by a method that we know.
    pub fn method(&self) -> Option<Method> {
        self.payload.method()
    }

    /// Its size once it is decoded, if the header is right.
    pub fn decoded_size(&self) -> u64 {
        self.payload.module_size()
    }

    /// Its payload as the file has it, with any modules that were compressed together with it.
    pub fn stored(&self) -> &'a [u8] {
        self.payload.stored
    }
}

// These are not derived, so that no code of the vendor's reaches a log.
impl fmt::Debug for Fatbin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fatbin at offset {:#x}", self.offset)
    }
}

impl fmt::Debug for PtxEntry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PTX for sm_{} at offset {:#x}", self.sm, self.offset)
    }
}

impl fmt::Debug for CubinEntry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cubin for sm_{} at offset {:#x}", self.sm, self.offset)
    }
}
