//! The table of AMD processors: LLVM's `EF_AMDGPU_MACH` values and what each one supports.

use std::fmt;

/// A GPU processor such as `gfx90a`, or a generic one such as `gfx11-generic`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Processor(Identity);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Identity {
    /// An index into [`TABLE`].
    Listed(u8),
    /// A newer processor known only by the digits after `gfx`, as a device reports them.
    Named(u16),
    /// A newer processor known only by its machine code, as a code object gives it.
    Numbered(u8),
}

/// What an unknown machine code is shown as, before its two hex digits.
const UNKNOWN: &str = "unknown-0x";

impl Processor {
    /// The processor with this machine code, the low byte of the ELF flags.
    pub const fn from_machine(machine: u8) -> Self {
        let mut index = 0;
        while index < TABLE.len() {
            if TABLE[index].machine == machine {
                return Self(Identity::Listed(index as u8));
            }
            index += 1;
        }
        Self(Identity::Numbered(machine))
    }

    /// The processor that [`Display`](fmt::Display) shows as `name`, if it has a machine code.
    pub fn from_name(name: &str) -> Option<Self> {
        match name.strip_prefix(UNKNOWN) {
            Some(digits) => u8::from_str_radix(digits, 16).ok().map(Self::from_machine),
            None => {
                let index = TABLE.iter().position(|row| row.name == name)?;
                Some(Self(Identity::Listed(index as u8)))
            }
        }
    }

    /// Like [`Self::from_name`], but keeps any name of the form `gfx1300`.
    pub(crate) fn from_device_name(name: &str) -> Option<Self> {
        Self::from_name(name).or_else(|| {
            let number = u16::from_str_radix(name.strip_prefix("gfx")?, 16).ok()?;
            Some(Self(Identity::Named(number)))
        })
    }

    /// Every processor in the table, oldest first and generic ones last.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len() as u8).map(|index| Self(Identity::Listed(index)))
    }

    /// The low byte of the ELF flags of code for this processor.
    pub fn machine(self) -> Option<u8> {
        match self.0 {
            Identity::Numbered(machine) => Some(machine),
            _ => self.row().map(|row| row.machine),
        }
    }

    /// Whether the table lists this processor.
    pub fn is_known(self) -> bool {
        self.row().is_some()
    }

    /// Whether this stands for several processors.
    pub fn is_generic(self) -> bool {
        self.row().is_some_and(|row| row.name.ends_with("-generic"))
    }

    /// The generic processor whose code runs on this one.
    pub fn generic(self) -> Option<Self> {
        self.row()?.family.map(Self::from_machine)
    }

    /// The default number of threads in a wave.
    pub fn wave_size(self) -> u32 {
        self.row().map_or(32, |row| row.wave_size)
    }

    /// The most bytes of LDS that a block can have. For a generic processor it is the most of any in
    /// the group that it covers, as the code may be meant for that one.
    pub fn lds_size(self) -> Option<u32> {
        let kib = match self.row()?.name {
            "gfx600" | "gfx601" | "gfx602" => 32,
            "gfx950" | "gfx9-4-generic" => 160,
            "gfx1250" | "gfx1251" | "gfx12-5-generic" => 320,
            "gfx1310" | "gfx13-generic" => return None,
            _ => 64,
        };
        Some(kib * 1024)
    }

    /// Whether `xnack` can be chosen. On an unknown processor, we assume that it can.
    pub const fn has_xnack(self) -> bool {
        self.may_have(XNACK)
    }

    /// Whether `sramecc` can be chosen. On an unknown processor, we assume that it can.
    pub const fn has_sramecc(self) -> bool {
        self.may_have(SRAMECC)
    }

    const fn may_have(self, feature: u8) -> bool {
        match self.row() {
            Some(row) => row.features & feature != 0,
            None => true,
        }
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        TABLE.iter().map(|row| row.name)
    }

    const fn row(self) -> Option<&'static Row> {
        match self.0 {
            Identity::Listed(index) => Some(&TABLE[index as usize]),
            _ => None,
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Identity::Listed(index) => f.pad(TABLE[usize::from(index)].name),
            Identity::Named(number) => f.pad(&format!("gfx{number:x}")),
            Identity::Numbered(machine) => f.pad(&format!("{UNKNOWN}{machine:02x}")),
        }
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

struct Row {
    name: &'static str,
    machine: u8,
    wave_size: u32,
    features: u8,
    /// The machine code of the generic processor that covers this one.
    family: Option<u8>,
}

const fn row(
    name: &'static str,
    machine: u8,
    wave_size: u32,
    features: u8,
    family: Option<u8>,
) -> Row {
    Row {
        name,
        machine,
        wave_size,
        features,
        family,
    }
}

const PLAIN: u8 = 0;
const XNACK: u8 = 1;
const SRAMECC: u8 = 2;
const BOTH: u8 = XNACK | SRAMECC;

const GFX9: u8 = 0x51;
const GFX9_4: u8 = 0x5f;
const GFX10_1: u8 = 0x52;
const GFX10_3: u8 = 0x53;
const GFX11: u8 = 0x54;
const GFX11_7: u8 = 0x62;
const GFX12: u8 = 0x59;
const GFX12_5: u8 = 0x5b;
const GFX13: u8 = 0x63;

static TABLE: &[Row] = &[
    row("gfx600", 0x20, 64, PLAIN, None),
    row("gfx601", 0x21, 64, PLAIN, None),
    row("gfx602", 0x3a, 64, PLAIN, None),
    row("gfx700", 0x22, 64, PLAIN, None),
    row("gfx701", 0x23, 64, PLAIN, None),
    row("gfx702", 0x24, 64, PLAIN, None),
    row("gfx703", 0x25, 64, PLAIN, None),
    row("gfx704", 0x26, 64, PLAIN, None),
    row("gfx705", 0x3b, 64, PLAIN, None),
    row("gfx801", 0x28, 64, XNACK, None),
    row("gfx802", 0x29, 64, PLAIN, None),
    row("gfx803", 0x2a, 64, PLAIN, None),
    row("gfx805", 0x3c, 64, PLAIN, None),
    row("gfx810", 0x2b, 64, XNACK, None),
    row("gfx900", 0x2c, 64, XNACK, Some(GFX9)),
    row("gfx902", 0x2d, 64, XNACK, Some(GFX9)),
    row("gfx904", 0x2e, 64, XNACK, Some(GFX9)),
    row("gfx906", 0x2f, 64, BOTH, Some(GFX9)),
    row("gfx908", 0x30, 64, BOTH, None),
    row("gfx909", 0x31, 64, XNACK, Some(GFX9)),
    row("gfx90a", 0x3f, 64, BOTH, None),
    row("gfx90c", 0x32, 64, XNACK, Some(GFX9)),
    row("gfx940", 0x40, 64, BOTH, None),
    row("gfx941", 0x4b, 64, BOTH, None),
    row("gfx942", 0x4c, 64, BOTH, Some(GFX9_4)),
    row("gfx950", 0x4f, 64, BOTH, Some(GFX9_4)),
    row("gfx1010", 0x33, 32, XNACK, Some(GFX10_1)),
    row("gfx1011", 0x34, 32, XNACK, Some(GFX10_1)),
    row("gfx1012", 0x35, 32, XNACK, Some(GFX10_1)),
    row("gfx1013", 0x42, 32, XNACK, Some(GFX10_1)),
    row("gfx1030", 0x36, 32, PLAIN, Some(GFX10_3)),
    row("gfx1031", 0x37, 32, PLAIN, Some(GFX10_3)),
    row("gfx1032", 0x38, 32, PLAIN, Some(GFX10_3)),
    row("gfx1033", 0x39, 32, PLAIN, Some(GFX10_3)),
    row("gfx1034", 0x3e, 32, PLAIN, Some(GFX10_3)),
    row("gfx1035", 0x3d, 32, PLAIN, Some(GFX10_3)),
    row("gfx1036", 0x45, 32, PLAIN, Some(GFX10_3)),
    row("gfx1100", 0x41, 32, PLAIN, Some(GFX11)),
    row("gfx1101", 0x46, 32, PLAIN, Some(GFX11)),
    row("gfx1102", 0x47, 32, PLAIN, Some(GFX11)),
    row("gfx1103", 0x44, 32, PLAIN, Some(GFX11)),
    row("gfx1150", 0x43, 32, PLAIN, Some(GFX11)),
    row("gfx1151", 0x4a, 32, PLAIN, Some(GFX11)),
    row("gfx1152", 0x55, 32, PLAIN, Some(GFX11)),
    row("gfx1153", 0x58, 32, PLAIN, Some(GFX11)),
    row("gfx1154", 0x57, 32, PLAIN, Some(GFX11)),
    row("gfx1170", 0x5d, 32, PLAIN, Some(GFX11_7)),
    row("gfx1171", 0x5e, 32, PLAIN, Some(GFX11_7)),
    row("gfx1172", 0x5c, 32, PLAIN, Some(GFX11_7)),
    row("gfx1200", 0x48, 32, PLAIN, Some(GFX12)),
    row("gfx1201", 0x4e, 32, PLAIN, Some(GFX12)),
    row("gfx1250", 0x49, 32, PLAIN, Some(GFX12_5)),
    row("gfx1251", 0x5a, 32, PLAIN, Some(GFX12_5)),
    row("gfx1310", 0x50, 32, PLAIN, Some(GFX13)),
    row("gfx9-generic", GFX9, 64, XNACK, None),
    row("gfx9-4-generic", GFX9_4, 64, BOTH, None),
    row("gfx10-1-generic", GFX10_1, 32, XNACK, None),
    row("gfx10-3-generic", GFX10_3, 32, PLAIN, None),
    row("gfx11-generic", GFX11, 32, PLAIN, None),
    row("gfx11-7-generic", GFX11_7, 32, PLAIN, None),
    row("gfx12-generic", GFX12, 32, PLAIN, None),
    row("gfx12-5-generic", GFX12_5, 32, PLAIN, None),
    row("gfx13-generic", GFX13, 32, PLAIN, None),
];
