//! What a launch gives each wave: its arguments, its first registers and its place in the grid.

use registry_machine_code::decode::descriptor::UserValue;
use registry_machine_code::decode::encoding::Family;
use registry_machine_code::decode::operand::{EXEC, FIRST_TRAP_REGISTER};

use crate::checks::order::{Clock, Mark};
use crate::checks::unset::Filling;
use crate::code::Code;
use crate::fault::{Fault, FaultKind, Result, Site};
use crate::launch::Launch;
use crate::module::Kernel;
use crate::spaces::{
    ARGUMENTS_ADDRESS, GRID_SYNC_ADDRESS, HOST_SERVICES, HOSTCALL_BUFFER, LDS_APERTURE,
    PACKET_ADDRESS, STACK_APERTURE,
};
use crate::transfer::STACK_DESCRIPTOR;
use crate::wave::{Mode, Wave};

const MOST_THREADS: u64 = 1024;

/// No GPU holds as many waves at once.
const MOST_COOPERATIVE_WAVES: u64 = 1 << 14;

/// The most bytes of stack that a GPU gives a thread.
const MOST_STACK: u32 = 128 << 10;

/// What HIP gives a thread whose stack has no bound, unless it is told otherwise.
const DYNAMIC_STACK: u32 = 1024;

/// Where the bytes that ROCm's grid barrier works on have the number of blocks, and where they end.
const GRID_SYNC_BLOCKS: usize = 40;
const GRID_SYNC_END: usize = 48;

/// The counter of the hardware's own grid barrier, which follows them.
pub const GRID_ARRIVALS_ADDRESS: u64 = GRID_SYNC_ADDRESS + GRID_SYNC_END as u64;

/// One run of a launch.
pub struct Dispatch<'a> {
    pub kernel: &'a Kernel,
    pub code: &'a Code,
    pub launch: Launch<'a>,
    pub filling: Filling,
    /// Whether the kernel means its races, and so counts on a GPU's timing: on waves that advance
    /// together, and on loads that arrive though no wait covers them.
    pub trusts_timing: bool,
    pub blocks: u32,
    pub lds_size: usize,
    pub stack_size: usize,
    /// The kernarg segment, hidden arguments included.
    pub segment: Vec<u8>,
    /// The first scalar registers.
    user_registers: Vec<u32>,
    /// For each wave, the first vector registers.
    thread_indexes: Vec<[[u32; 64]; 3]>,
}

/// Refuses what no GPU would start.
pub fn check(kernel: &Kernel, launch: &Launch<'_>) -> Result<()> {
    let volume = |sizes: [u32; 3]| {
        sizes
            .iter()
            .fold(1u64, |all, &size| all.saturating_mul(size.into()))
    };
    let (threads, blocks) = (volume(launch.block), volume(launch.grid));
    let facts = &kernel.facts;
    let lds = u64::from(facts.lds_size) + u64::from(launch.dynamic_lds);
    let most_lds = kernel.module.target.processor().lds_size().unwrap_or(0);
    let waves = blocks.saturating_mul(threads.div_ceil(facts.hardware.wave_size.into()));
    let cause = if !(1..=MOST_THREADS).contains(&threads) {
        format!("a block has from 1 to {MOST_THREADS} threads, and not {threads}")
    } else if blocks > u32::MAX.into() {
        format!(
            "{blocks} blocks are more than the {} that can be run",
            u32::MAX
        )
    } else if lds > most_lds.into() {
        format!("a block has at most {most_lds} bytes of LDS, and not {lds}")
    } else if facts.stack_size > MOST_STACK {
        format!(
            "a thread has at most {MOST_STACK} bytes of stack, and not {}",
            facts.stack_size
        )
    } else if launch.cooperative && waves > MOST_COOPERATIVE_WAVES {
        format!(
            "no GPU holds the {waves} waves of this cooperative launch at once; use fewer blocks"
        )
    } else {
        return Ok(());
    };
    Err(Fault::new(FaultKind::Invalid, cause))
}

impl<'a> Dispatch<'a> {
    /// The launch must have passed [`check`], and must not be empty.
    pub fn new(kernel: &'a Kernel, launch: Launch<'a>, filling: Filling) -> Self {
        let facts = &kernel.facts;
        let least_stack = if facts.has_dynamic_stack {
            DYNAMIC_STACK
        } else {
            0
        };
        let mut dispatch = Self {
            kernel,
            code: kernel.code(),
            launch,
            filling,
            trusts_timing: false,
            blocks: launch.grid.iter().product(),
            lds_size: (facts.lds_size + launch.dynamic_lds) as usize,
            stack_size: facts.stack_size.max(least_stack) as usize,
            segment: Vec::new(),
            user_registers: Vec::new(),
            thread_indexes: Vec::new(),
        };
        dispatch.segment = dispatch.make_segment();
        dispatch.user_registers = dispatch.make_user_registers();
        dispatch.thread_indexes = dispatch.make_thread_indexes();
        dispatch
    }

    fn threads(&self) -> usize {
        self.launch.block.iter().product::<u32>() as usize
    }

    fn wave_size(&self) -> usize {
        self.code.hardware.wave_size as usize
    }

    /// The waves of a block.
    pub fn waves(&self) -> usize {
        self.threads().div_ceil(self.wave_size())
    }

    fn make_segment(&self) -> Vec<u8> {
        let (facts, launch) = (&self.kernel.facts, &self.launch);
        let mut segment = launch.args.to_vec();
        // Compilers read the arguments in loads of up to 64 bytes, which may end past them.
        segment.resize(facts.segment_size.max(segment.len()) + 64, 0);
        for slot in &facts.hidden_args {
            let place = segment
                .get_mut(slot.offset as usize..)
                .and_then(|rest| rest.get_mut(..slot.size as usize));
            if let (Some(place), Some(value)) = (place, self.hidden_value(&slot.kind)) {
                place
                    .iter_mut()
                    .zip(value.to_le_bytes())
                    .for_each(|(to, byte)| *to = byte);
            }
        }
        segment
    }

    /// `None` leaves a hidden argument as it is: zero, or what HIP made it.
    fn hidden_value(&self, kind: &str) -> Option<u64> {
        let launch = &self.launch;
        let (stem, axis) = match kind.rsplit_once('_') {
            Some((stem, axis @ ("x" | "y" | "z"))) => {
                (stem, usize::from(axis.as_bytes()[0] - b'x'))
            }
            _ => (kind, 0),
        };
        Some(match stem.strip_prefix("hidden_")? {
            "shared_base" => LDS_APERTURE >> 32,
            "private_base" => STACK_APERTURE >> 32,
            "hostcall_buffer" => HOSTCALL_BUFFER,
            "printf_buffer" | "heap_v1" | "queue_ptr" | "default_queue" | "completion_action" => {
                HOST_SERVICES
            }
            "multigrid_sync_arg" if launch.cooperative => GRID_SYNC_ADDRESS,
            _ if launch.has_hidden_args => return None,
            "block_count" => launch.grid[axis].into(),
            "group_size" => launch.block[axis].into(),
            "grid_dims" => 3,
            "dynamic_lds_size" => launch.dynamic_lds.into(),
            _ => return None,
        })
    }

    /// The AQL packet that would have started the kernel.
    pub fn packet(&self) -> [u8; 64] {
        let Launch { grid, block, .. } = self.launch;
        let [x, y, z] = [0, 1, 2].map(|axis| grid[axis].wrapping_mul(block[axis]));
        let sizes = [
            3 << 16,
            block[0] | block[1] << 16,
            block[2],
            x,
            y,
            z,
            self.stack_size as u32,
            self.lds_size as u32,
        ];
        let mut packet = [0; 64];
        packet[..32].copy_from_slice(sizes.map(u32::to_le_bytes).as_flattened());
        packet[40..48].copy_from_slice(&ARGUMENTS_ADDRESS.to_le_bytes());
        packet
    }

    /// What the barriers of a cooperative launch start from.
    pub fn grid_sync(&self) -> [u8; GRID_SYNC_END + 4] {
        let mut bytes = [0; _];
        bytes[GRID_SYNC_BLOCKS..][..4].copy_from_slice(&self.blocks.to_le_bytes());
        bytes
    }

    fn make_user_registers(&self) -> Vec<u32> {
        let descriptor = self.kernel.facts.descriptor;
        let pointer = |address: u64| [address as u32, (address >> 32) as u32, 0, 0];
        let mut registers = Vec::new();
        for value in descriptor.user_values() {
            let words = match value {
                UserValue::StackDescriptor => STACK_DESCRIPTOR,
                UserValue::PacketAddress => pointer(PACKET_ADDRESS),
                UserValue::QueueAddress => pointer(HOST_SERVICES),
                UserValue::ArgumentsAddress => pointer(ARGUMENTS_ADDRESS),
                UserValue::DispatchId | UserValue::FlatScratch => [0; 4],
                UserValue::StackSize => [self.stack_size as u32; 4],
            };
            registers.extend(&words[..value.registers()]);
        }
        let words = self.segment.as_chunks().0;
        for word in descriptor.preloaded_words() {
            registers.push(
                words
                    .get(usize::from(word))
                    .map_or(0, |bytes| u32::from_le_bytes(*bytes)),
            );
        }
        registers.resize(descriptor.user_registers().into(), 0);
        registers
    }

    fn make_thread_indexes(&self) -> Vec<[[u32; 64]; 3]> {
        let mut waves = vec![[[0; 64]; 3]; self.waves()];
        let axes = self.kernel.facts.descriptor.thread_axes();
        let [width, height, _] = self.launch.block;
        let mut index = [0; 3];
        for thread in 0..self.threads() {
            let (registers, lane) = (
                &mut waves[thread / self.wave_size()],
                thread % self.wave_size(),
            );
            for axis in 0..axes {
                match self.code.hardware.packs_thread_index {
                    true => registers[0][lane] |= index[axis] << (10 * axis),
                    false => registers[axis][lane] = index[axis],
                }
            }
            index = match index {
                [x, y, z] if x + 1 < width => [x + 1, y, z],
                [_, y, z] if y + 1 < height => [0, y + 1, z],
                [_, _, z] => [0, 0, z + 1],
            };
        }
        waves
    }

    /// Makes `wave` the one that `clock` names, before its first instruction.
    pub fn start(&self, wave: &mut Wave, clock: Clock) {
        let (block, number) = (clock.block, usize::from(clock.wave));
        wave.reset(clock);
        let (facts, hardware) = (&self.kernel.facts, &self.code.hardware);
        let descriptor = facts.descriptor;
        let index = unflatten(block, self.launch.grid);
        let registers = &mut wave.registers;
        (registers.pc, wave.at) = (facts.entry, facts.entry);
        registers.mode = Mode(descriptor.mode(hardware.family));

        let block_index = (0..3)
            .filter(|&axis| descriptor.wants_block_index(axis))
            .map(|axis| index[axis]);
        let is_first = u32::from(number == 0);
        let block_info = is_first << 31 | (number as u32) << 20 | self.waves() as u32;
        let block_info = descriptor.wants_block_info().then_some(block_info);
        // Each wave's stack starts at zero. Where the GPU adds its offset itself, no register has it.
        let stack_offset = matches!(hardware.family, Family::Gfx9 | Family::Gfx10)
            .then_some(0)
            .filter(|_| descriptor.wants_stack());
        let values = self
            .user_registers
            .iter()
            .copied()
            .chain(block_index)
            .chain(block_info)
            .chain(stack_offset);
        registers
            .scalars
            .iter_mut()
            .zip(values)
            .for_each(|(register, value)| *register = value);
        if hardware.family == Family::Gfx12 {
            let values = [index[1] | index[2] << 16, (number as u32) << 25, index[0]];
            registers.scalars[usize::from(FIRST_TRAP_REGISTER) + 7..][..3].copy_from_slice(&values);
        }

        let lanes = (self.threads() - number * self.wave_size()).min(self.wave_size());
        registers.set(EXEC, 2, u64::MAX >> (64 - lanes));
        let count = if hardware.packs_thread_index {
            1
        } else {
            descriptor.thread_axes()
        };
        registers.reserve(count);
        for (register, values) in self.thread_indexes[number][..count].iter().enumerate() {
            registers
                .vector_mut(register)
                .copy_from_slice(&values[..self.wave_size()]);
        }
    }

    /// The index in its block of a wave's lane.
    pub fn thread_of(&self, wave: u8, lane: usize) -> [u32; 3] {
        unflatten(
            (usize::from(wave) * self.wave_size() + lane) as u32,
            self.launch.block,
        )
    }

    /// Gives the sites to a fault of the instruction that `wave` is running.
    #[cold]
    pub fn locate(&self, mut fault: Box<Fault>, wave: &Wave) -> Box<Fault> {
        let mut site = self.site(wave.clock.block, wave.clock.wave, fault.clues.lane, wave.at);
        // A call is four bytes long.
        site.callers = wave
            .returns
            .iter()
            .rev()
            .map(|address| address - 4)
            .collect();
        fault.site = Some(site);
        fault.other = fault.clues.other.map(
            |Mark {
                 block,
                 wave,
                 address,
                 ..
             }| self.site(block, wave, None, address.into()),
        );
        fault
    }

    fn site(&self, block: u32, wave: u8, lane: Option<usize>, address: u64) -> Site {
        let instruction = self
            .code
            .decode(address)
            .map(|halves| halves[0].to_string());
        Site {
            block: unflatten(block, self.launch.grid),
            thread: self.thread_of(wave, lane.unwrap_or(0)),
            is_whole_wave: lane.is_none(),
            address,
            instruction: instruction.unwrap_or_else(|| "unknown".to_owned()),
            callers: Vec::new(),
        }
    }
}

/// The index along each axis of the item with this number, where x counts fastest.
fn unflatten(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [
        number % width,
        number / width % height,
        number / width / height,
    ]
}
