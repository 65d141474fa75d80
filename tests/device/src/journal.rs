//! Reads what `hsa/src/journal.rs` wrote.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::str::{FromStr, Split};
use std::sync::Arc;
use std::{array, fmt, fs};

/// A code object that HIP loaded on a GPU.
#[derive(Clone, PartialEq, Eq)]
pub struct Load {
    /// The GPU's index.
    pub gpu: usize,
    /// The whole ELF file.
    pub code: Arc<[u8]>,
    /// Whether it had been unloaded again when the journal was read. HIP keeps a module for a
    /// while after `hipModuleUnload` if one of its kernels was launched.
    pub unloaded: bool,
}

impl Load {
    /// `e_flags`, whose low byte is the processor: 0x3f for gfx90a, 0x41 for gfx1100.
    pub fn elf_flags(&self) -> u32 {
        u32::from_le_bytes(bytes_at(&self.code, 48))
    }
}

impl fmt::Debug for Load {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Load")
            .field("gpu", &self.gpu)
            .field("len", &self.code.len())
            .field("elf_flags", &format_args!("{:#x}", self.elf_flags()))
            .field("unloaded", &self.unloaded)
            .finish()
    }
}

/// The packet that HIP built for a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatch {
    /// The GPU's index.
    pub gpu: usize,
    /// The kernel's symbol, without `.kd`.
    pub kernel: String,
    /// The grid in threads, as the packet has it. See [`Self::blocks`].
    pub grid: [u32; 3],
    /// The threads of a block.
    pub block: [u32; 3],
    /// Static and dynamic LDS together, in bytes.
    pub lds_size: u32,
    /// Whether it went to the queue for cooperative launches.
    pub cooperative: bool,
    /// The kernarg segment, hidden arguments included. The gaps between arguments hold stale
    /// bytes, so compare one argument at a time.
    pub kernarg: Vec<u8>,
    /// The kernel's code object, as it was at the launch.
    pub object: Load,
    /// The position of that object among the loads.
    pub load_index: usize,
}

impl Dispatch {
    /// The grid in blocks.
    pub fn blocks(&self) -> [u32; 3] {
        array::from_fn(|axis| self.grid[axis].div_ceil(self.block[axis]))
    }

    /// The argument at `offset`.
    pub fn u32_at(&self, offset: usize) -> u32 {
        u32::from_le_bytes(bytes_at(&self.kernarg, offset))
    }

    /// The argument at `offset`.
    pub fn f32_at(&self, offset: usize) -> f32 {
        f32::from_bits(self.u32_at(offset))
    }

    /// The argument at `offset`, such as a pointer.
    pub fn u64_at(&self, offset: usize) -> u64 {
        u64::from_le_bytes(bytes_at(&self.kernarg, offset))
    }
}

fn bytes_at<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    array::from_fn(|index| bytes[offset + index])
}

#[derive(Default)]
pub struct Journal {
    pub dispatches: Vec<Dispatch>,
    pub loads: Vec<Load>,
    /// Lengths, by start.
    pub pinned: BTreeMap<usize, usize>,
    /// Positions in `loads`, by the number that the stand-in gave each.
    loaded: HashMap<usize, usize>,
}

impl Journal {
    pub fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).expect("the journal is readable");
        let mut journal = Self::default();
        // Another thread may be in the middle of the last line.
        for line in text
            .split_inclusive('\n')
            .filter_map(|line| line.strip_suffix('\n'))
        {
            journal.add(Fields(line.split(' ')));
        }
        journal
    }

    fn add(&mut self, mut fields: Fields) {
        let (event, address) = (fields.text(), fields.parse());
        match event {
            "load" => {
                self.loaded.insert(address, self.loads.len());
                let (gpu, code) = (fields.parse(), fields.bytes().into());
                self.loads.push(Load {
                    gpu,
                    code,
                    unloaded: false,
                });
            }
            "unload" => {
                // HIP's own code is unloaded too, but was never listed.
                if let Some(index) = self.loaded.remove(&address) {
                    self.loads[index].unloaded = true;
                }
            }
            "pin" => drop(self.pinned.insert(address, fields.parse())),
            "unpin" => drop(self.pinned.remove(&address)),
            "dispatch" => {
                let load_index = self.loaded[&address];
                let object = self.loads[load_index].clone();
                self.dispatches.push(Dispatch {
                    gpu: object.gpu,
                    kernel: String::from_utf8(fields.bytes()).expect("a name is text"),
                    grid: array::from_fn(|_| fields.parse()),
                    block: array::from_fn(|_| fields.parse()),
                    lds_size: fields.parse(),
                    cooperative: fields.parse(),
                    kernarg: fields.bytes(),
                    object,
                    load_index,
                });
            }
            _ => panic!("the journal has an unknown event, {event}"),
        }
    }
}

struct Fields<'a>(Split<'a, char>);

impl<'a> Fields<'a> {
    fn text(&mut self) -> &'a str {
        self.0.next().expect("the line has another field")
    }

    fn parse<T: FromStr<Err: fmt::Debug>>(&mut self) -> T {
        self.text().parse().expect("the field is well formed")
    }

    fn bytes(&mut self) -> Vec<u8> {
        let hex = self.text();
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).expect("the field is hexadecimal");
        (0..hex.len()).step_by(2).map(byte).collect()
    }
}
