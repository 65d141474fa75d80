//! The machine that HIP sees: one CPU, the chosen GPUs, and their memory pools.

use std::ffi::c_void;

use crate::settings::SETTINGS;
use crate::{Answer, Status, iterate, os};

pub const POOL_SIZE: usize = 8 << 30;
const LDS_SIZE: usize = 64 << 10;

/// `hsa_agent_t`: 1 is the CPU, and the GPUs follow. A GPU's `hsa_isa_t` has the same number.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Agent(u64);

impl Agent {
    pub const CPU: Self = Self(1);

    /// The index that HIP gives this GPU.
    pub fn gpu(self) -> Option<usize> {
        (self.0 as usize).checked_sub(2)
    }

    fn target(self) -> &'static str {
        self.gpu().map_or("CPU", |gpu| &SETTINGS.targets[gpu])
    }
}

/// `hsa_amd_memory_pool_t`.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Pool {
    owner: u32,
    kind: PoolKind,
}

/// The numbers of the global pools are their `GLOBAL_FLAGS`.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum PoolKind {
    Lds = 0,
    Fine = 2,
    Kernarg = 3,
    Coarse = 4,
}

impl Pool {
    pub fn owner(self) -> Agent {
        Agent(self.owner.into())
    }

    pub fn flags(self) -> u32 {
        self.kind as u32
    }
}

type Visitor<T> = extern "C" fn(T, *mut c_void) -> Status;

#[unsafe(no_mangle)]
extern "C" fn hsa_iterate_agents(visit: Visitor<Agent>, data: *mut c_void) -> Status {
    iterate(1..=1 + SETTINGS.targets.len() as u64, |number| {
        visit(Agent(number), data)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_get_info(agent: Agent, attribute: u32, answer: Answer) -> Status {
    use attribute::*;
    let target = agent.target();
    let gpu = agent.gpu().unwrap_or_default() as u32;
    match attribute {
        NAME => answer.give_text(target.split(':').next().unwrap_or(target)),
        PRODUCT_NAME => answer.give_text(&format!("Test device {gpu}")),
        UUID => answer.give_text(&format!("GPU-{:016x}", gpu + 1)),
        DEVICE => answer.give(u32::from(agent != Agent::CPU)),
        // Bus 3 and up, device 0, function 0.
        BDFID => answer.give((gpu + 3) << 8),
        DRIVER_NODE_ID => answer.give(agent.0 as u32 - 1),
        // Processors from gfx10 on have four digits.
        WAVEFRONT_SIZE => answer.give(if target.starts_with("gfx1") {
            32_u32
        } else {
            64
        }),
        WORKGROUP_MAX_DIM => answer.give([1024_u16; 3]),
        WORKGROUP_MAX_SIZE => answer.give(1024_u32),
        QUEUE_MAX_SIZE => answer.give(1_u32 << 17),
        CACHE_SIZE => answer.give([16_u32 << 10, 4 << 20, 0, 0]),
        VERSION_MAJOR | VERSION_MINOR => answer.give(1_u16),
        CACHELINE_SIZE | COMPUTE_UNITS | COOPERATIVE_COMPUTE_UNITS => answer.give(64_u32),
        MAX_CLOCK_FREQUENCY | MEMORY_MAX_FREQUENCY => answer.give(1000_u32),
        MEMORY_WIDTH => answer.give(256_u32),
        MAX_WAVES_PER_CU => answer.give(32_u32),
        SIMDS_PER_CU | SDMA_ENGINES => answer.give(2_u32),
        MEMORY_AVAILABLE => answer.give(crate::memory::available(agent)),
        TIMESTAMP_FREQUENCY => answer.give(os::TICKS_PER_SECOND),
        COOPERATIVE_QUEUES => answer.give(SETTINGS.cooperative),
        SVM_DIRECT_HOST_ACCESS => answer.give(false),
        PROFILE | CHIP_ID | DOMAIN | ASIC_REVISION => answer.give(0_u32),
        EXTENSIONS => answer.give([0_u8; 128]),
        HDP_FLUSH => answer.give([0_usize; 2]),
        MEMORY_PROPERTIES => answer.give([0_u8; 8]),
        XCC_COUNT => answer.give(1_u32),
        SCRATCH_LIMIT_MAX | SCRATCH_LIMIT_CURRENT => answer.give(1_u64 << 30),
        _ => Status::INVALID_ARGUMENT,
    }
}

/// `hsa_agent_info_t` and `hsa_amd_agent_info_t`.
mod attribute {
    pub const NAME: u32 = 0;
    pub const PROFILE: u32 = 4;
    pub const WAVEFRONT_SIZE: u32 = 6;
    pub const WORKGROUP_MAX_DIM: u32 = 7;
    pub const WORKGROUP_MAX_SIZE: u32 = 8;
    pub const QUEUE_MAX_SIZE: u32 = 14;
    pub const DEVICE: u32 = 17;
    pub const CACHE_SIZE: u32 = 18;
    pub const EXTENSIONS: u32 = 20;
    pub const VERSION_MAJOR: u32 = 21;
    pub const VERSION_MINOR: u32 = 22;
    pub const CHIP_ID: u32 = 0xa000;
    pub const CACHELINE_SIZE: u32 = 0xa001;
    pub const COMPUTE_UNITS: u32 = 0xa002;
    pub const MAX_CLOCK_FREQUENCY: u32 = 0xa003;
    pub const DRIVER_NODE_ID: u32 = 0xa004;
    pub const BDFID: u32 = 0xa006;
    pub const MEMORY_WIDTH: u32 = 0xa007;
    pub const MEMORY_MAX_FREQUENCY: u32 = 0xa008;
    pub const PRODUCT_NAME: u32 = 0xa009;
    pub const MAX_WAVES_PER_CU: u32 = 0xa00a;
    pub const SIMDS_PER_CU: u32 = 0xa00b;
    pub const HDP_FLUSH: u32 = 0xa00e;
    pub const DOMAIN: u32 = 0xa00f;
    pub const COOPERATIVE_QUEUES: u32 = 0xa010;
    pub const UUID: u32 = 0xa011;
    pub const ASIC_REVISION: u32 = 0xa012;
    pub const SVM_DIRECT_HOST_ACCESS: u32 = 0xa013;
    pub const COOPERATIVE_COMPUTE_UNITS: u32 = 0xa014;
    pub const MEMORY_AVAILABLE: u32 = 0xa015;
    pub const TIMESTAMP_FREQUENCY: u32 = 0xa016;
    pub const SDMA_ENGINES: u32 = 0xa10a;
    pub const XCC_COUNT: u32 = 0xa111;
    pub const MEMORY_PROPERTIES: u32 = 0xa114;
    pub const SCRATCH_LIMIT_MAX: u32 = 0xa116;
    pub const SCRATCH_LIMIT_CURRENT: u32 = 0xa117;
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_iterate_isas(
    agent: Agent,
    visit: Visitor<Agent>,
    data: *mut c_void,
) -> Status {
    visit(agent, data)
}

/// This name, not the agent's, tells HIP the target.
#[unsafe(no_mangle)]
extern "C" fn hsa_isa_get_info_alt(isa: Agent, attribute: u32, answer: Answer) -> Status {
    const NAME_LENGTH: u32 = 0;
    const NAME: u32 = 1;
    let name = format!("amdgcn-amd-amdhsa--{}", isa.target());
    match attribute {
        NAME_LENGTH => answer.give(name.len() as u32 + 1),
        NAME => answer.give_text(&name),
        _ => Status::INVALID_ARGUMENT,
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agent_iterate_memory_pools(
    agent: Agent,
    visit: Visitor<Pool>,
    data: *mut c_void,
) -> Status {
    let kinds: &[PoolKind] = match agent {
        Agent::CPU => &[PoolKind::Fine, PoolKind::Kernarg, PoolKind::Coarse],
        _ => &[PoolKind::Coarse, PoolKind::Lds],
    };
    iterate(kinds, |&kind| {
        visit(
            Pool {
                owner: agent.0 as u32,
                kind,
            },
            data,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_get_info(pool: Pool, attribute: u32, answer: Answer) -> Status {
    const SEGMENT: u32 = 0;
    const GLOBAL_FLAGS: u32 = 1;
    const SIZE: u32 = 2;
    const GRANULE: u32 = 6;
    const RECOMMENDED_GRANULE: u32 = 18;
    const GLOBAL_SEGMENT: u32 = 0;
    const GROUP_SEGMENT: u32 = 3;
    let is_lds = pool.kind == PoolKind::Lds;
    match attribute {
        SEGMENT => answer.give(if is_lds {
            GROUP_SEGMENT
        } else {
            GLOBAL_SEGMENT
        }),
        GLOBAL_FLAGS => answer.give(pool.flags()),
        SIZE => answer.give(if is_lds { LDS_SIZE } else { POOL_SIZE }),
        GRANULE | RECOMMENDED_GRANULE => answer.give(os::PAGE),
        _ => Status::INVALID_ARGUMENT,
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agent_memory_pool_get_info(
    agent: Agent,
    pool: Pool,
    attribute: u32,
    answer: Answer,
) -> Status {
    const ACCESS: u32 = 0;
    const LINK_HOPS: u32 = 1;
    match attribute {
        // Only a GPU reaches its own memory: no large BAR, and no peer access.
        ACCESS => answer.give(u32::from([agent, Agent::CPU].contains(&pool.owner()))),
        LINK_HOPS => answer.give(0_u32),
        _ => Status::INVALID_ARGUMENT,
    }
}
