//! One access by each of a wave's lanes, and how it moves between registers and bytes.

use std::ops::Range;

use crate::checks::order::AccessKind;
use crate::wave::lanes;

/// One word of the data of all lanes. An access has up to four.
pub type Column = [u32; 64];

/// The most bytes that one lane moves.
const WIDEST: usize = 16;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub addresses: &'a [u64; 64],
    pub lanes: u64,
    /// The bytes that each lane moves: 1, 2, 4, 8, 12 or 16.
    pub size: usize,
    pub kind: AccessKind,
}

/// Bytes that neighbouring lanes touch together.
pub struct Span {
    pub range: Range<usize>,
    pub lanes: u64,
}

/// Calls `$function` with the request's size as its constant, so that each size has its own loop.
macro_rules! by_size {
    ($request:ident.$function:ident($($argument:expr),*)) => {
        match $request.size {
            1 => $request.$function::<1>($($argument),*),
            2 => $request.$function::<2>($($argument),*),
            4 => $request.$function::<4>($($argument),*),
            8 => $request.$function::<8>($($argument),*),
            12 => $request.$function::<12>($($argument),*),
            _ => $request.$function::<WIDEST>($($argument),*),
        }
    };
}

impl Request<'_> {
    pub fn only(self, lanes: u64) -> Self {
        Self { lanes, ..self }
    }

    pub fn first_lane(&self) -> usize {
        self.lanes.trailing_zeros() as usize % 64
    }

    pub fn has_one_address(&self) -> bool {
        let first = self.addresses[self.first_lane()];
        lanes(self.lanes).all(|lane| self.addresses[lane] == first)
    }

    /// Where a lane's bytes start in memory that lies at `base`.
    #[inline(always)]
    pub fn offset(&self, lane: usize, base: u64) -> usize {
        self.addresses[lane % 64].wrapping_sub(base) as usize
    }

    /// The lanes that reach outside the `length` bytes at `base`.
    #[inline]
    pub fn lanes_outside(&self, base: u64, length: usize) -> u64 {
        let Some(last) = length.checked_sub(self.size) else {
            return self.lanes;
        };
        let end = 64 - self.lanes.leading_zeros() as usize;
        if all_within(&self.addresses[self.first_lane()..end], base, last as u64) {
            return 0;
        }
        let outside = lanes(self.lanes).filter(|&lane| self.offset(lane, base) > last);
        outside.fold(0, |mask, lane| mask | 1 << lane)
    }

    /// Reads each lane's bytes, which must lie within `bytes`. Narrow ones are padded with zeros.
    pub fn gather(&self, bytes: &[u8], base: u64, columns: &mut [Column]) {
        by_size!(self.gather_each(bytes, base, columns));
    }

    fn gather_each<const SIZE: usize>(&self, bytes: &[u8], base: u64, columns: &mut [Column]) {
        let columns = &mut columns[..SIZE.div_ceil(4)];
        self.for_each_lane(|lane| {
            let offset = self.offset(lane, base);
            let own = &bytes[offset..offset.wrapping_add(SIZE)];
            for (column, word) in columns.iter_mut().zip(own.chunks(4)) {
                let mut padded = [0; 4];
                padded[..word.len()].copy_from_slice(word);
                column[lane] = u32::from_le_bytes(padded);
            }
        });
    }

    /// Whether any lane's bytes, which must lie within `bytes`, are not all zero.
    pub fn finds_nonzero(&self, bytes: &[u8]) -> bool {
        by_size!(self.any_nonzero(bytes))
    }

    fn any_nonzero<const SIZE: usize>(&self, bytes: &[u8]) -> bool {
        let mut found = false;
        self.for_each_lane(|lane| {
            let offset = self.offset(lane, 0);
            found |= bytes[offset..offset.wrapping_add(SIZE)] != [0; SIZE];
        });
        found
    }

    #[inline(always)]
    fn for_each_lane(&self, mut visit: impl FnMut(usize)) {
        if self.lanes == u64::from(u32::MAX) {
            (0..32).for_each(visit);
        } else {
            lanes(self.lanes).for_each(|lane| visit(lane % 64));
        }
    }

    /// The bytes that one lane stores, followed by zeros.
    #[inline]
    pub fn bytes_of(&self, lane: usize, columns: &[Column]) -> [u8; WIDEST] {
        let mut bytes = [0; WIDEST];
        for (word, column) in bytes
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(&columns[..self.size.div_ceil(4)])
        {
            *word = column[lane].to_le_bytes();
        }
        bytes
    }

    /// What the lanes touch of memory at `base`. Each span goes on while a lane starts within it or
    /// at its end.
    #[inline]
    pub fn spans(self, base: u64) -> impl Iterator<Item = Span> {
        let mut left = self.lanes;
        std::iter::from_fn(move || {
            let start = self.offset(lanes(left).next()?, base);
            let (mut end, before) = (start, left);
            for lane in lanes(left) {
                let offset = self.offset(lane, base);
                if offset < start || offset > end {
                    break;
                }
                end = end.max(offset + self.size);
                left &= left - 1;
            }
            Some(Span {
                range: start..end,
                lanes: before & !left,
            })
        })
    }

    /// Puts what the lanes of `span` store into `bytes`, which has its length.
    pub fn scatter(&self, span: &Span, base: u64, columns: &[Column], bytes: &mut [u8]) {
        let own = self.only(span.lanes);
        by_size!(own.scatter_each(base.wrapping_add(span.range.start as u64), columns, bytes));
    }

    fn scatter_each<const SIZE: usize>(&self, base: u64, columns: &[Column], bytes: &mut [u8]) {
        let columns = &columns[..SIZE.div_ceil(4)];
        self.for_each_lane(|lane| {
            let offset = self.offset(lane, base);
            let own = &mut bytes[offset..offset.wrapping_add(SIZE)];
            for (column, word) in columns.iter().zip(own.chunks_mut(4)) {
                word.copy_from_slice(&column[lane].to_le_bytes()[..word.len()]);
            }
        });
    }

    /// The first lane of `span` that touches the byte at `offset`.
    pub fn lane_touching(&self, span: &Span, base: u64, offset: usize) -> usize {
        let touches = |&lane: &usize| offset.wrapping_sub(self.offset(lane, base)) < self.size;
        lanes(span.lanes).find(touches).unwrap_or(self.first_lane())
    }

    /// Two lanes that store different bytes to one place. No GPU promises which of them wins.
    pub fn clashing_lanes(&self, columns: &[Column]) -> Option<[usize; 2]> {
        let addresses = lanes(self.lanes).map(|lane| self.addresses[lane]);
        if addresses.is_sorted_by(|a, b| a.saturating_add(self.size as u64) <= *b) {
            return None;
        }
        let mut order = [(0, 0); 64];
        let order = &mut order[..self.lanes.count_ones() as usize];
        for (entry, lane) in order.iter_mut().zip(lanes(self.lanes)) {
            *entry = (self.addresses[lane], lane);
        }
        order.sort_unstable();
        order.windows(2).find_map(|pair| {
            let [(low, first), (high, second)] = [pair[0], pair[1]];
            let shared = (self.size as u64)
                .checked_sub(high - low)
                .filter(|&bytes| bytes > 0)? as usize;
            let differs = self.bytes_of(first, columns)[self.size - shared..self.size]
                != self.bytes_of(second, columns)[..shared];
            differs.then_some([first, second])
        })
    }
}

/// Whether no address lies more than `most` bytes after `base`. It vectorises, as it does not ask
/// which lanes are idle.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn all_within(addresses: &[u64], base: u64, most: u64) -> bool {
    let signs = addresses.iter().fold(0, |signs, address| {
        let offset = address.wrapping_sub(base);
        signs | offset | most.wrapping_sub(offset)
    });
    signs >> 63 == 0
}

/// Room for the bytes of any [`Span`].
pub type SpanBytes = [u8; 64 * WIDEST];

/// An atomic operation by each lane.
pub struct Atomic<'a> {
    /// The new value, from the old one and a lane's two operands.
    pub rule: &'a dyn Fn(u64, u64, u64) -> u64,
    /// The operands have two columns each. The old values replace the first.
    pub columns: &'a mut [Column],
    /// Whether the wave gets the old values. Only then does it learn anything.
    pub returns: bool,
    /// What an operation is that changes nothing.
    pub as_read: AccessKind,
}

impl Atomic<'_> {
    /// Applies one lane's operation to its 4 or 8 `bytes`, and returns them if they are to change.
    pub fn apply(&mut self, lane: usize, bytes: &[u8]) -> Option<[u8; 8]> {
        let mut old = [0; 8];
        old[..bytes.len()].copy_from_slice(bytes);
        let old = u64::from_le_bytes(old);
        let width = u64::MAX >> (64 - 8 * bytes.len());
        let operand = |first: usize| {
            let [low, high] =
                [first, first + 1].map(|column| u64::from(self.columns[column][lane]));
            (low | high << 32) & width
        };
        let new = (self.rule)(old, operand(0), operand(2)) & width;
        self.columns[0][lane] = old as u32;
        self.columns[1][lane] = (old >> 32) as u32;
        (new != old).then_some(new.to_le_bytes())
    }
}
