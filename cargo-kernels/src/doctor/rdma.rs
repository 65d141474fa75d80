//! Each pair of a GPU and an RDMA adapter, and what RCCL would do between them.

use std::path::Path;

use serde::Serialize;

use super::gpudirect::{self, Direction, Link, Settings};
use super::pci::{self, PathType, PciLocation};
use super::system::{self, System, read};

#[derive(Serialize)]
pub struct Rdma {
    pub adapters: Vec<Adapter>,
    pub settings: Settings,
    /// A value of `NCCL_NET_GDR_LEVEL` that RCCL would pass over in silence.
    pub ignored_level: Option<String>,
    pub peer_memory: bool,
    /// Whether the kernel can share GPU memory as a dma-buf. The settings must also ask for it.
    pub kernel_has_dma_buf: bool,
    pub pairs: Vec<Pair>,
}

#[derive(Serialize)]
pub struct Adapter {
    pub name: String,
    /// An adapter in software has no address.
    pub pci_address: Option<String>,
}

#[derive(Serialize)]
pub struct Pair {
    /// The GPU's PCI address.
    pub gpu: String,
    pub adapter: String,
    pub path: PathType,
    /// The nearer GPU that sends for this one, which makes the path of reads PXN.
    pub proxy: Option<String>,
    pub read: Transfer,
    pub write: Transfer,
}

/// How data would move between a GPU and an adapter, in one direction.
#[derive(Serialize)]
pub struct Transfer {
    /// Whether the adapter reaches the GPU's memory directly.
    pub gdr: bool,
    /// Why it does not.
    pub reason: Option<String>,
    /// How the buffer is registered: GPU memory, or else the host memory in between.
    pub registration: &'static str,
}

impl Rdma {
    /// Pairs the GPUs at these PCI addresses with each adapter.
    /// Returns `None` on a machine with no adapter.
    pub fn find(system: &System, gpus: &[String]) -> Option<Self> {
        let adapters = adapters(system);
        if adapters.is_empty() {
            return None;
        }
        let level = system::variable("NCCL_NET_GDR_LEVEL");
        let mut rdma = Self {
            adapters,
            settings: Settings::from_variables(system::variable),
            ignored_level: level.filter(|level| gpudirect::parse_level(level).is_none()),
            peer_memory: has_peer_memory(system),
            kernel_has_dma_buf: kernel_has_dma_buf(system),
            pairs: Vec::new(),
        };
        let gpus: Vec<_> = gpus
            .iter()
            .filter_map(|address| PciGpu::at(system, address))
            .collect();
        rdma.pairs = rdma.all_pairs(system, &gpus);
        Some(rdma)
    }

    fn all_pairs(&self, system: &System, gpus: &[PciGpu]) -> Vec<Pair> {
        let mut adapters = Vec::new();
        for adapter in &self.adapters {
            if let Some(address) = &adapter.pci_address
                && let Some(location) = PciLocation::of(system, address)
            {
                adapters.push((&adapter.name, location));
            }
        }
        let mut pairs = Vec::new();
        for gpu in gpus {
            for (name, location) in &adapters {
                pairs.push(self.pair(gpu, gpus, name, location));
            }
        }
        pairs
    }

    fn pair(&self, gpu: &PciGpu, gpus: &[PciGpu], adapter: &str, location: &PciLocation) -> Pair {
        let direct = Link {
            adapter_supports: self.peer_memory || self.uses_dma_buf(),
            gpu_supports: gpu.has_large_bar,
            path: gpu.location.path_to(location),
            proxy_path: None,
        };
        let proxy = self.proxy(gpu, gpus, location);
        let mut sending = direct;
        if let Some(proxy) = proxy {
            sending.path = PathType::Pxn;
            sending.proxy_path = Some(proxy.location.path_to(location));
        }
        Pair {
            gpu: gpu.address.to_owned(),
            adapter: adapter.to_owned(),
            path: direct.path,
            proxy: proxy.map(|proxy| proxy.address.to_owned()),
            read: self.transfer(sending, Direction::Read),
            write: self.transfer(direct, Direction::Write),
        }
    }

    /// The linked GPU that would send for `gpu`. RCCL uses one only to stay clear of the CPU.
    fn proxy<'a>(
        &self,
        gpu: &PciGpu,
        gpus: &'a [PciGpu<'a>],
        adapter: &PciLocation,
    ) -> Option<&'a PciGpu<'a>> {
        let nearest = gpus
            .iter()
            .min_by_key(|gpu| gpu.location.path_to(adapter))?;
        let is_linked = gpu.hive.is_some() && gpu.hive == nearest.hive;
        let is_far = gpu.location.path_to(adapter) > PathType::Pxb;
        let is_near = nearest.location.path_to(adapter) <= PathType::Pxb;
        (self.settings.pxn && is_linked && is_far && is_near).then_some(nearest)
    }

    fn transfer(&self, link: Link, direction: Direction) -> Transfer {
        let decision = link.uses_gdr(direction, &self.settings);
        let is_dma_buf = decision.is_ok() && self.uses_dma_buf();
        Transfer {
            gdr: decision.is_ok(),
            reason: decision.err().map(|refusal| refusal.to_string()),
            registration: gpudirect::registration_call(is_dma_buf, &self.settings),
        }
    }

    fn uses_dma_buf(&self) -> bool {
        self.settings.dma_buf && self.kernel_has_dma_buf
    }
}

fn adapters(system: &System) -> Vec<Adapter> {
    let folder = "sys/class/infiniband";
    let mut adapters = Vec::new();
    for name in system.list(folder) {
        let pci_address = pci::address_of(&system.path(folder).join(&name));
        adapters.push(Adapter { name, pci_address });
    }
    adapters
}

/// A GPU as sysfs describes it.
struct PciGpu<'a> {
    address: &'a str,
    location: PciLocation,
    /// Whether all its memory is visible on PCI. RCCL tries to register a buffer, which needs this.
    has_large_bar: bool,
    /// The ID that GPUs share when they are linked by xGMI.
    hive: Option<u64>,
}

impl<'a> PciGpu<'a> {
    fn at(system: &System, address: &'a str) -> Option<Self> {
        let location = PciLocation::of(system, address)?;
        let visible = read_number(&location.folder, "mem_info_vis_vram_total");
        let total = read_number(&location.folder, "mem_info_vram_total");
        let has_large_bar = match (visible, total) {
            (Some(visible), Some(total)) => visible >= total,
            _ => true,
        };
        let hive = read_number(&location.folder, "xgmi_hive_info/xgmi_hive_id");
        let hive = hive.filter(|&hive| hive != 0);
        Some(Self {
            address,
            location,
            has_large_bar,
            hive,
        })
    }
}

fn read_number(folder: &Path, name: &str) -> Option<u64> {
    read(folder, name).parse().ok()
}

fn has_peer_memory(system: &System) -> bool {
    if system::variable("RCCL_FORCE_ENABLE_GDRDMA").as_deref() == Some("1") {
        return true;
    }
    for folder in ["sys/kernel/mm", "sys/kernel", "sys"] {
        let version = system.path(folder).join("memory_peers/amdkfd/version");
        if version.exists() {
            return true;
        }
    }
    let symbols = read(&system.root, "proc/kallsyms");
    symbols.lines().any(is_peer_memory_function)
}

/// Whether a line of `/proc/kallsyms` defines the function that peer-memory drivers register with.
fn is_peer_memory_function(line: &str) -> bool {
    let words: Vec<_> = line.split_whitespace().collect();
    matches!(
        words[..],
        [_, "t" | "T", "ib_register_peer_memory_client", ..]
    )
}

fn kernel_has_dma_buf(system: &System) -> bool {
    let release = read(&system.root, "proc/sys/kernel/osrelease");
    let config = read(&system.root, &format!("boot/config-{release}"));
    let options = ["CONFIG_DMABUF_MOVE_NOTIFY=y", "CONFIG_PCI_P2PDMA=y"];
    options
        .iter()
        .all(|option| config.lines().any(|line| line == *option))
}
