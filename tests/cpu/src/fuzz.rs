//! Turns any bytes into a launch, and asserts that it does no harm. The fuzz target `cpu` and its
//! quick version among the tests share this.
//!
//! An input is a launch, of fixed size, and then either a whole code object or only a descriptor
//! and code. Those are put into a sound object, so that damage to them gets as far as running.

use std::fs;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use registry_cpu::{Argument, Extent, Launch, Memory, Module, Result};
use registry_formats::code_object::{AmdKernel, CodeObject};
use test_support::{fixture, repository};

const HOST_FOR_64_LANES: &[u8] =
    include_bytes!("../../../examples/fractal/kernels/prebuilt/gfx90a/fractal.hsaco");
const HOST_FOR_32_LANES: &[u8] =
    include_bytes!("../../../examples/fractal/kernels/prebuilt/gfx1100/fractal.hsaco");
/// The byte of an ELF header that names the processor.
const MACHINE: usize = 48;
/// The bytes of a descriptor that say where its code is.
const ENTRY_OFFSET: Range<usize> = 16..24;

/// The words of eight bytes that an input gives for the kernarg segment.
const WORDS: usize = 10;
const BUFFER_SIZES: [usize; 4] = [4096, 4096, 1021, 3];
const CANARY: u8 = 0xc5;
const CANARY_SIZE: usize = 256;

const STEP_LIMIT: u64 = 1500;
/// A sound launch of a larger grid would rightly take long, so it gets no steps.
const MOST_BLOCKS: u128 = 80;

// The bits of an input's first byte.
const WHOLE_OBJECT: u8 = 1;
const COOPERATIVE: u8 = 2;
const HAS_HIDDEN_ARGS: u8 = 4;
const ALLOWS_RACES: u8 = 8;

// The bits of the byte before each word.
const POINTS_INTO_BUFFER: u8 = 1;
const IS_DESCRIBED: u8 = 2;
const HAS_LENGTH: u8 = 4;
const IS_READ_ONLY: u8 = 8;
const BUFFER_SHIFT: u8 = 4;

/// The rest of an input. It goes on with zeros.
struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn take<T: Pod>(&mut self) -> T {
        let mut value = T::zeroed();
        let (taken, rest) = self.0.split_at(size_of::<T>().min(self.0.len()));
        bytemuck::bytes_of_mut(&mut value)[..taken.len()].copy_from_slice(taken);
        self.0 = rest;
        value
    }
}

/// Buffers that lie in one piece of the host's memory, with canaries around each.
struct Arena {
    bytes: Vec<u8>,
    buffers: Vec<Range<usize>>,
}

impl Arena {
    fn new() -> Self {
        let mut bytes = vec![CANARY; CANARY_SIZE];
        let mut buffers = Vec::new();
        for size in BUFFER_SIZES {
            buffers.push(bytes.len()..bytes.len() + size);
            // Small words serve as indices and counts.
            bytes.extend((0..61u32).cycle().flat_map(u32::to_le_bytes).take(size));
            bytes.extend([CANARY; CANARY_SIZE]);
        }
        Self { bytes, buffers }
    }

    fn address_of(&self, buffer: usize) -> u64 {
        let start = self.buffers[buffer % self.buffers.len()].start;
        self.bytes.as_ptr() as u64 + start as u64
    }

    /// Loads `object` into a memory that has these buffers, and launches one of its kernels.
    fn launch(&mut self, object: &[u8], kernel: u8, launch: &Launch<'_>) -> Result<()> {
        let memory = Arc::new(Memory::new());
        let first = self.bytes.as_mut_ptr();
        for buffer in &self.buffers {
            let start = first.wrapping_add(buffer.start);
            let bytes = std::ptr::slice_from_raw_parts_mut(start, buffer.len());
            // SAFETY: the buffers are initialised and apart, and are borrowed while `memory` lives.
            unsafe { memory.insert(start as u64, bytes) };
        }
        let module = Module::load(&memory, object)?;
        let kernels = CodeObject::parse(object).map_or(Vec::new(), |object| object.kernels);
        let name = kernels
            .get(usize::from(kernel))
            .map_or("", |kernel| kernel.name);
        module.kernel(name)?.launch(launch)
    }

    fn assert_canaries_live(&self) {
        let starts = self.buffers.iter().map(|buffer| buffer.end);
        for start in starts.chain([0]) {
            let canaries = &self.bytes[start..][..CANARY_SIZE];
            assert!(canaries == [CANARY; CANARY_SIZE], "a canary died");
        }
    }
}

/// Runs an input. It panics if the host's memory changes, or any memory after a fault.
pub fn run(input: &[u8]) -> Result<()> {
    let mut arena = Arena::new();
    let mut input = Input(input);
    let [flags, machine, kernel] = input.take::<[u8; 3]>();
    let (grid, block, dynamic_lds) = (input.take::<[u32; 3]>(), input.take(), input.take());
    let args_size = input.take::<u16>();
    let (mut args, arguments) = take_arguments(&mut input, &arena);
    args.resize(args_size.into(), 0);
    let blocks: u128 = grid.into_iter().map(u128::from).product();
    let launch = Launch {
        grid,
        block,
        dynamic_lds,
        cooperative: flags & COOPERATIVE != 0,
        args: &args,
        has_hidden_args: flags & HAS_HIDDEN_ARGS != 0,
        arguments: &arguments,
        allows_races: flags & ALLOWS_RACES != 0,
        may_write_variables: true,
        step_limit: if blocks <= MOST_BLOCKS { STEP_LIMIT } else { 0 },
    };
    let object = if flags & WHOLE_OBJECT != 0 {
        input.0.to_vec()
    } else {
        object_around(input.take(), input.0, machine)
    };

    let before = arena.bytes.clone();
    let result = arena.launch(&object, kernel, &launch);
    arena.assert_canaries_live();
    if let Err(fault) = &result {
        assert!(arena.bytes == before, "memory changed, in spite of {fault}");
    }
    result
}

fn take_arguments(input: &mut Input<'_>, arena: &Arena) -> (Vec<u8>, Vec<Argument<'static>>) {
    let mut args = Vec::new();
    let mut arguments = Vec::new();
    for _ in 0..WORDS {
        let flags = input.take::<u8>();
        let [mut word, length] = input.take::<[u64; 2]>();
        let [offset, size] = input.take::<[u32; 2]>();
        if flags & POINTS_INTO_BUFFER != 0 {
            word = word.wrapping_add(arena.address_of((flags >> BUFFER_SHIFT).into()));
        }
        args.extend(word.to_le_bytes());
        let extent = match (flags & HAS_LENGTH != 0, flags & IS_READ_ONLY != 0) {
            (false, _) => Extent::Allocation,
            (true, true) => Extent::Read(length),
            (true, false) => Extent::Write(length),
        };
        if flags & IS_DESCRIBED != 0 {
            arguments.push(Argument {
                name: "argument",
                offset,
                size,
                extent,
            });
        }
    }
    (args, arguments)
}

fn host_for(has_32_lanes: bool) -> &'static [u8] {
    if has_32_lanes {
        HOST_FOR_32_LANES
    } else {
        HOST_FOR_64_LANES
    }
}

/// A sound object, with this descriptor and as much of this code as fits in place of its own.
fn object_around(mut descriptor: [u8; 64], code: &[u8], machine: u8) -> Vec<u8> {
    let host = host_for(descriptor[57] & 4 != 0);
    let parsed = CodeObject::parse(host).unwrap();
    let kernel = &parsed.kernels[0];
    let own_descriptor = kernel.descriptor.unwrap();
    let own_code = parsed.code_from_entry(kernel).unwrap();

    let mut object = host.to_vec();
    object[MACHINE] = machine;
    descriptor[ENTRY_OFFSET].copy_from_slice(&own_descriptor.bytes[ENTRY_OFFSET]);
    // The first segment starts at address zero, so this address is an offset too.
    object[own_descriptor.address as usize..][..64].copy_from_slice(&descriptor);
    let code_offset = own_code.as_ptr() as usize - host.as_ptr() as usize;
    let size = code.len().min(own_code.len());
    object[code_offset..][..size].copy_from_slice(&code[..size]);
    object
}

/// Sound inputs, made from the repository's code objects.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut paths = vec![
        fixture("assorted/gfx1100.hsaco"),
        fixture("assorted/gfx90a-v4.hsaco"),
        repository().join("examples/triton/kernels/gfx942/matmul.hsaco"),
    ];
    let prebuilt = repository().join("tests/sources/kernels/prebuilt");
    for processor in ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"] {
        for file in ["algorithms.hsaco", "language.hsaco", "waves.hsaco"] {
            paths.push(prebuilt.join(processor).join(file));
        }
    }
    paths
        .iter()
        .flat_map(|path| seeds_of(&fs::read(path).unwrap()))
        .collect()
}

/// An input that runs `code` on the processor with this number in an ELF header. It allows races,
/// so that it goes on past a missing wait.
pub fn input_with_code(machine: u8, wave_size: u32, code: &[u8]) -> Vec<u8> {
    let host = CodeObject::parse(host_for(wave_size == 32)).unwrap();
    let kernel = &host.kernels[0];
    let launch = plausible_launch(kernel, kernel.explicit_size());
    let descriptor = kernel.descriptor.unwrap().bytes;
    [&[ALLOWS_RACES, machine, 0], &launch[..], &descriptor, code].concat()
}

/// Inputs that launch each kernel of a sound code object: in that object, and by itself.
fn seeds_of(object: &[u8]) -> Vec<Vec<u8>> {
    let parsed = CodeObject::parse(object).unwrap();
    let host = CodeObject::parse(HOST_FOR_64_LANES).unwrap();
    let mut seeds = Vec::new();
    for (kernel, index) in parsed.kernels.iter().zip(0..=u8::MAX) {
        let launch = plausible_launch(kernel, kernel.explicit_size());
        seeds.push([&[WHOLE_OBJECT, 0, index], &launch[..], object].concat());
        let launch = plausible_launch(kernel, host.kernels[0].explicit_size());
        let descriptor = kernel.descriptor.unwrap().bytes;
        seeds.push(
            [
                &[0, object[MACHINE], 0],
                &launch[..],
                &descriptor,
                kernel.code,
            ]
            .concat(),
        );
    }
    seeds
}

/// The part of an input from its grid to its words.
fn plausible_launch(kernel: &AmdKernel<'_>, args_size: u32) -> Vec<u8> {
    let threads = kernel.max_block_size.min(128);
    let block = kernel.required_block.unwrap_or([threads, 1, 1]);
    let (grid, dynamic_lds) = ([2u32, 1, 1], 1024u32);
    let mut bytes = bytemuck::bytes_of(&[grid, block]).to_vec();
    bytes.extend(dynamic_lds.to_le_bytes());
    bytes.extend((args_size as u16).to_le_bytes());

    let slots = kernel.slots();
    for index in 0..WORDS as u32 {
        let offset = 8 * index;
        let slot = slots.iter().find(|slot| slot.offset == offset);
        let (flags, word) = if slot.is_some_and(|slot| slot.kind == registry_model::layout::POINTER)
        {
            let buffer = (index as u8 % 2) << BUFFER_SHIFT;
            (POINTS_INTO_BUFFER | IS_DESCRIBED | HAS_LENGTH | buffer, 0)
        } else {
            (0, 8 << 32 | 16)
        };
        bytes.push(flags);
        bytes.extend(bytemuck::bytes_of(&[word, 2048u64]));
        bytes.extend(bytemuck::bytes_of(&[offset, 8]));
    }
    bytes
}
