//! Each pair of a GPU and an RDMA adapter, and what RCCL would do between them.

use serde::Serialize;

use super::gate::{self, Direction, Link, Refusal, Settings};
use super::pci::{self, PathType, Place};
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
    /// `None` for one in software.
    pub pci_address: Option<String>,
}

#[derive(Serialize)]
pub struct Pair {
    /// Its PCI address.
    pub gpu: String,
    pub adapter: String,
    pub path: PathType,
    /// The nearer GPU that sends for this one, which makes the path of reads PXN.
    pub proxy: Option<String>,
    pub read: Verdict,
    pub write: Verdict,
}

#[derive(Serialize)]
pub struct Verdict {
    pub gdr: bool,
    /// Why not.
    pub reason: Option<String>,
    /// How the buffer is registered: GPU memory, or else the host memory in between.
    pub registration: &'static str,
}

impl Rdma {
    /// `None` on a machine with no adapter. `gpus` are PCI addresses.
    pub fn find(system: &System, gpus: &[String]) -> Option<Self> {
        let adapter = |name: String| {
            let pci_address = pci::address_of(&system.path("sys/class/infiniband").join(&name));
            Adapter { name, pci_address }
        };
        let adapters: Vec<_> = system
            .list("sys/class/infiniband")
            .into_iter()
            .map(adapter)
            .collect();
        if adapters.is_empty() {
            return None;
        }
        let level = system::variable("NCCL_NET_GDR_LEVEL");
        let mut rdma = Self {
            adapters,
            settings: Settings::from_variables(system::variable),
            ignored_level: level.filter(|level| gate::parse_level(level).is_none()),
            peer_memory: has_peer_memory(system),
            kernel_has_dma_buf: kernel_has_dma_buf(system),
            pairs: Vec::new(),
        };
        let gpus: Vec<_> = gpus
            .iter()
            .filter_map(|address| Gpu::at(system, address))
            .collect();
        let adapters: Vec<_> = rdma
            .adapters
            .iter()
            .filter_map(|adapter| {
                Some((
                    &adapter.name,
                    Place::of(system, adapter.pci_address.as_ref()?)?,
                ))
            })
            .collect();
        let pairs = gpus
            .iter()
            .flat_map(|gpu| adapters.iter().map(move |adapter| (gpu, adapter)));
        rdma.pairs = pairs
            .map(|(gpu, (name, place))| rdma.pair(gpu, &gpus, name, place))
            .collect();
        Some(rdma)
    }

    fn pair(&self, gpu: &Gpu, gpus: &[Gpu], adapter: &str, place: &Place) -> Pair {
        let dma_buf = self.settings.dma_buf && self.kernel_has_dma_buf;
        let path_from = |gpu: &Gpu| gpu.place.path_to(place);
        let direct = Link {
            adapter_supports: self.peer_memory || dma_buf,
            gpu_supports: gpu.has_large_bar,
            path: path_from(gpu),
            proxy_path: None,
        };
        // Only sends take the way through a linked GPU, and only to stay clear of the CPU.
        let proxy = gpus
            .iter()
            .min_by_key(|gpu| path_from(gpu))
            .filter(|nearest| {
                let is_linked = gpu.hive.is_some() && gpu.hive == nearest.hive;
                let helps = direct.path > PathType::Pxb && path_from(nearest) <= PathType::Pxb;
                self.settings.pxn && is_linked && helps
            });
        let sending = proxy.map_or(direct, |proxy| Link {
            path: PathType::Pxn,
            proxy_path: Some(path_from(proxy)),
            ..direct
        });
        let verdict = |decision: Result<(), Refusal>| Verdict {
            gdr: decision.is_ok(),
            reason: decision.err().map(|refusal| refusal.to_string()),
            registration: gate::registration_call(decision.is_ok() && dma_buf, &self.settings),
        };
        Pair {
            gpu: gpu.address.to_owned(),
            adapter: adapter.to_owned(),
            path: direct.path,
            proxy: proxy.map(|proxy| proxy.address.to_owned()),
            read: verdict(sending.uses_gdr(Direction::Read, &self.settings)),
            write: verdict(direct.uses_gdr(Direction::Write, &self.settings)),
        }
    }
}

struct Gpu<'a> {
    address: &'a str,
    place: Place,
    /// RCCL tries a registration instead. This is what that needs of the GPU.
    has_large_bar: bool,
    /// GPUs that are linked by xGMI share it.
    hive: Option<u64>,
}

impl<'a> Gpu<'a> {
    fn at(system: &System, address: &'a str) -> Option<Self> {
        let place = Place::of(system, address)?;
        let number = |name| read(&place.folder, name).parse::<u64>().ok();
        let sizes = number("mem_info_vis_vram_total").zip(number("mem_info_vram_total"));
        let has_large_bar = sizes.is_none_or(|(visible, total)| visible >= total);
        let hive = number("xgmi_hive_info/xgmi_hive_id").filter(|&hive| hive != 0);
        Some(Self {
            address,
            place,
            has_large_bar,
            hive,
        })
    }
}

fn has_peer_memory(system: &System) -> bool {
    let is_registered = |folder| {
        system
            .path(folder)
            .join("memory_peers/amdkfd/version")
            .exists()
    };
    let is_client_function = |line: &str| {
        matches!(
            line.split_whitespace().collect::<Vec<_>>()[..],
            [_, "t" | "T", "ib_register_peer_memory_client", ..]
        )
    };
    system::variable("RCCL_FORCE_ENABLE_GDRDMA").as_deref() == Some("1")
        || ["sys/kernel/mm", "sys/kernel", "sys"]
            .into_iter()
            .any(is_registered)
        || read(&system.root, "proc/kallsyms")
            .lines()
            .any(is_client_function)
}

fn kernel_has_dma_buf(system: &System) -> bool {
    let release = read(&system.root, "proc/sys/kernel/osrelease");
    let config = read(&system.root, &format!("boot/config-{release}"));
    let options = ["CONFIG_DMABUF_MOVE_NOTIFY=y", "CONFIG_PCI_P2PDMA=y"];
    options
        .iter()
        .all(|option| config.lines().any(|line| line == *option))
}
