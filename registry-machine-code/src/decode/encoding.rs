//! Where each encoding keeps its opcode and its operands.
//!
//! The generator of the opcode table includes this file, so it depends on nothing in the crate.

/// Processors that lay out their instructions alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Gfx9,
    /// gfx940 to gfx950, which give some bits of memory instructions another meaning.
    Gfx94,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// The encodings, under their names in AMD's manuals. A dual instruction has two halves, X and Y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Sop1,
    Sopc,
    Sopp,
    Sopk,
    Sop2,
    Smem,
    Vop1,
    Vopc,
    Vop2,
    Vop3p,
    Vop3,
    VopdX,
    VopdY,
    Ds,
    Flat,
    Scratch,
    Global,
    Mubuf,
}

/// The purpose of a field that names an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Dst,
    /// A second, scalar result, such as a carry.
    Sdst,
    Src0,
    Src1,
    Src2,
    /// The vector part of an address.
    Addr,
    /// The scalar part of an address, or a buffer's descriptor.
    Base,
    /// A scalar register that is added to an address.
    Offset,
    /// What is stored. Scalar and buffer instructions also load into it.
    Data,
    Data1,
    /// `vcc`, where the opcode implies it and no field names it.
    Vcc,
}

/// A run of bits in an instruction, counted from the lowest bit of its first word.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    pub start: u32,
    pub count: u32,
}

pub const fn bits(start: u32, count: u32) -> Bits {
    Bits { start, count }
}

impl Bits {
    pub fn read(self, instruction: u128) -> u32 {
        (instruction >> self.start) as u32 & ((1 << self.count) - 1)
    }
}

/// A field that names an operand.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub slot: Slot,
    pub bits: Bits,
    /// The register's number is the field's value times this.
    pub scale: u32,
    /// The bit that, with some opcodes, makes this an accumulation register.
    pub accumulator_bit: Option<u32>,
}

const fn field(slot: Slot, start: u32, count: u32) -> Field {
    Field {
        slot,
        bits: bits(start, count),
        scale: 1,
        accumulator_bit: None,
    }
}

impl Field {
    const fn times(mut self, scale: u32) -> Self {
        self.scale = scale;
        self
    }

    const fn accumulator_if(mut self, bit: u32) -> Self {
        self.accumulator_bit = Some(bit);
        self
    }
}

/// One encoding in one family.
#[derive(Clone, Debug)]
pub struct Layout {
    pub encoding: Encoding,
    /// An instruction has this encoding if its first word, under `mask`, equals `prefix`.
    pub prefix: u32,
    pub mask: u32,
    pub opcode: Bits,
    /// Its length in 32-bit words, without a literal or an extension.
    pub words: u32,
    pub fields: Vec<Field>,
}

impl Family {
    /// The family of a processor that the opcode table lists.
    pub fn of(processor: &str) -> Self {
        match processor.get(..5) {
            Some("gfx10") => Self::Gfx10,
            Some("gfx11") => Self::Gfx11,
            Some("gfx12") => Self::Gfx12,
            Some("gfx94" | "gfx95") => Self::Gfx94,
            _ if processor == "gfx9-4-generic" => Self::Gfx94,
            _ => Self::Gfx9,
        }
    }

    /// The bit that makes a flat, global or buffer atomic return the old value.
    pub fn returns_bit(self, encoding: Encoding) -> u32 {
        match self {
            Self::Gfx12 => 52,
            Self::Gfx11 => 14,
            _ if encoding == Encoding::Mubuf => 14,
            _ => 16,
        }
    }

    /// The value of a flat, global or scratch instruction's `Base` field that means "none".
    pub fn no_base(self) -> u32 {
        match self {
            Self::Gfx9 | Self::Gfx94 => 0x7f,
            Self::Gfx10 => 0x7d,
            Self::Gfx11 | Self::Gfx12 => 0x7c,
        }
    }

    /// The bit that gives a scratch instruction a vector address. Where there is none, it has
    /// one exactly if it has no scalar address.
    pub fn scratch_address_bit(self) -> Option<u32> {
        match self {
            Self::Gfx9 | Self::Gfx10 => None,
            Self::Gfx94 => Some(13),
            Self::Gfx11 => Some(55),
            Self::Gfx12 => Some(49),
        }
    }

    /// Two bits, each of which adds one register to a buffer instruction's vector address.
    pub fn buffer_address_bits(self) -> Bits {
        match self {
            Self::Gfx12 => bits(62, 2),
            Self::Gfx11 => bits(54, 2),
            _ => bits(12, 2),
        }
    }

    /// Its encodings. Some prefixes start with others, so the first that matches is the right one.
    pub fn layouts(self) -> Vec<Layout> {
        let mut layouts = scalar_layouts();
        layouts.extend(self.vector_layouts());
        layouts.extend([self.smem(), self.ds(), self.mubuf()]);
        for (segment, encoding) in (0..).zip([Encoding::Flat, Encoding::Scratch, Encoding::Global]) {
            layouts.push(self.flat(encoding, segment));
        }
        layouts
    }

    fn vector_layouts(self) -> Vec<Layout> {
        let dst = field(Slot::Dst, 17, 8);
        let src0 = field(Slot::Src0, 0, 9);
        let src1 = field(Slot::Src1, 9, 8);
        let long = [
            field(Slot::Dst, 0, 8).accumulator_if(15),
            field(Slot::Src0, 32, 9).accumulator_if(59),
            field(Slot::Src1, 41, 9).accumulator_if(60),
            field(Slot::Src2, 50, 9).accumulator_if(15),
            field(Slot::Sdst, 8, 7),
        ];
        let (packed_prefix, long_prefix) = match self {
            Self::Gfx9 | Self::Gfx94 => ("110100111", "110100"),
            _ => ("110011000", "110101"),
        };
        let mut layouts = vec![
            layout(Encoding::Vop1, "0111111", bits(9, 8), 1, &[dst, src0]),
            layout(Encoding::Vopc, "0111110", bits(17, 8), 1, &[src0, src1]),
            layout(Encoding::Vop2, "0", bits(25, 6), 1, &[dst, src0, src1]),
            layout(Encoding::Vop3p, packed_prefix, bits(16, 7), 2, &long[..4]),
            layout(Encoding::Vop3, long_prefix, bits(16, 10), 2, &long),
        ];
        if self >= Self::Gfx11 {
            let x = [field(Slot::Dst, 56, 8), src0, src1];
            let y = [
                field(Slot::Dst, 49, 7).times(2),
                field(Slot::Src0, 32, 9),
                field(Slot::Src1, 41, 8),
            ];
            layouts.push(layout(Encoding::VopdX, "110010", bits(22, 4), 2, &x));
            layouts.push(layout(Encoding::VopdY, "110010", bits(17, 5), 2, &y));
        }
        layouts
    }

    fn smem(self) -> Layout {
        let fields = [
            field(Slot::Base, 0, 6).times(2),
            field(Slot::Data, 6, 7),
            field(Slot::Offset, 57, 7),
        ];
        let (prefix, opcode) = match self {
            Self::Gfx9 | Self::Gfx94 => ("110000", bits(18, 8)),
            Self::Gfx10 | Self::Gfx11 => ("111101", bits(18, 8)),
            Self::Gfx12 => ("111101", bits(13, 6)),
        };
        layout(Encoding::Smem, prefix, opcode, 2, &fields)
    }

    fn ds(self) -> Layout {
        let fields = [
            field(Slot::Addr, 32, 8),
            field(Slot::Data, 40, 8).accumulator_if(25),
            field(Slot::Data1, 48, 8).accumulator_if(25),
            field(Slot::Dst, 56, 8).accumulator_if(25),
        ];
        let opcode = bits(if self < Self::Gfx10 { 17 } else { 18 }, 8);
        layout(Encoding::Ds, "110110", opcode, 2, &fields)
    }

    fn mubuf(self) -> Layout {
        if self == Self::Gfx12 {
            let fields = [
                field(Slot::Offset, 0, 7),
                field(Slot::Data, 32, 8),
                field(Slot::Base, 41, 7),
                field(Slot::Addr, 64, 8),
            ];
            return layout(Encoding::Mubuf, "110001", bits(14, 8), 3, &fields);
        }
        let fields = [
            field(Slot::Addr, 32, 8),
            field(Slot::Data, 40, 8).accumulator_if(55),
            field(Slot::Base, 48, 5).times(4),
            field(Slot::Offset, 56, 8),
        ];
        let opcode = bits(18, if self < Self::Gfx10 { 7 } else { 8 });
        layout(Encoding::Mubuf, "111000", opcode, 2, &fields)
    }

    fn flat(self, encoding: Encoding, segment: u32) -> Layout {
        let (mut flat, segment_start) = if self == Self::Gfx12 {
            let fields = [
                field(Slot::Base, 0, 7),
                field(Slot::Dst, 32, 8),
                field(Slot::Data, 55, 8),
                field(Slot::Addr, 64, 8),
            ];
            (layout(encoding, "111011", bits(14, 8), 3, &fields), 24)
        } else {
            let fields = [
                field(Slot::Addr, 32, 8),
                field(Slot::Data, 40, 8).accumulator_if(55),
                field(Slot::Base, 48, 7),
                field(Slot::Dst, 56, 8).accumulator_if(55),
            ];
            let start = if self == Self::Gfx11 { 16 } else { 14 };
            (layout(encoding, "110111", bits(18, 7), 2, &fields), start)
        };
        flat.mask |= 3 << segment_start;
        flat.prefix |= segment << segment_start;
        flat
    }
}

fn scalar_layouts() -> Vec<Layout> {
    let dst = field(Slot::Dst, 16, 7);
    let src0 = field(Slot::Src0, 0, 8);
    let src1 = field(Slot::Src1, 8, 8);
    vec![
        layout(Encoding::Sop1, "101111101", bits(8, 8), 1, &[dst, src0]),
        layout(Encoding::Sopc, "101111110", bits(16, 7), 1, &[src0, src1]),
        layout(Encoding::Sopp, "101111111", bits(16, 7), 1, &[]),
        layout(Encoding::Sopk, "1011", bits(23, 5), 1, &[dst]),
        layout(Encoding::Sop2, "10", bits(23, 7), 1, &[dst, src0, src1]),
    ]
}

/// `prefix` spells the highest bits of the first word.
fn layout(encoding: Encoding, prefix: &str, opcode: Bits, words: u32, fields: &[Field]) -> Layout {
    let other_bits = 32 - prefix.len();
    Layout {
        encoding,
        prefix: u32::from_str_radix(prefix, 2).expect("a binary number") << other_bits,
        mask: u32::MAX << other_bits,
        opcode,
        words,
        fields: fields.to_vec(),
    }
}
