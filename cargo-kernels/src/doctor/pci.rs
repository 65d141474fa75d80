//! Where devices are in the PCI tree, as RCCL reads it from sysfs.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::system::{System, name_of, read};

/// How far apart two devices are, nearest first. The names are NCCL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum PathType {
    /// The same device.
    Loc,
    /// A link between GPUs.
    Nvl,
    /// Two such links.
    Nvb,
    /// One PCI switch.
    Pix,
    /// Several PCI switches.
    Pxb,
    /// Another GPU, which is nearer to the adapter.
    Pxn,
    /// One CPU node.
    Phb,
    /// The link between CPU nodes.
    Sys,
}

impl PathType {
    pub const ALL: [Self; 8] = [
        Self::Loc,
        Self::Nvl,
        Self::Nvb,
        Self::Pix,
        Self::Pxb,
        Self::Pxn,
        Self::Phb,
        Self::Sys,
    ];

    pub fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }
}

/// A device's place in the tree.
#[derive(Debug)]
pub struct PciLocation {
    /// The device's folder in sysfs.
    pub folder: PathBuf,
    /// The addresses of the switches above the device, from the CPU down.
    switches: Vec<String>,
    numa_node: u32,
}

impl PciLocation {
    /// The place of the device at `address`, such as `0000:03:00.0`.
    pub fn of(system: &System, address: &str) -> Option<Self> {
        // The partitions of a GPU have function numbers that are not in sysfs.
        let function_0 = format!("{}.0", address.rsplit_once('.')?.0);
        let devices = system.path("sys/bus/pci/devices");
        let device = fs::canonicalize(devices.join(address))
            .or_else(|_| fs::canonicalize(devices.join(function_0)))
            .ok()?;

        // A switch is two levels, a downstream and an upstream port. The root port is left over.
        let bridges = device
            .ancestors()
            .skip(1)
            .take_while(|path| is_address(&name_of(path)));
        let mut switches: Vec<_> = bridges.skip(1).step_by(2).collect();
        switches.reverse();
        let top = switches.first().copied().unwrap_or(&device);
        // The kernel says -1 on a machine with one node.
        let numa_node = read(top, "numa_node").parse().unwrap_or(0);
        switches.dedup_by(|lower, upper| is_one_broadcom_switch(upper, lower));
        let switches = switches.into_iter().map(name_of).collect();
        Some(Self {
            folder: device,
            switches,
            numa_node,
        })
    }

    /// The worst hop on the way to `other`.
    pub fn path_to(&self, other: &Self) -> PathType {
        if !self.switches.is_empty() && self.switches.first() == other.switches.first() {
            if self.switches == other.switches {
                PathType::Pix
            } else {
                PathType::Pxb
            }
        } else if self.numa_node == other.numa_node {
            PathType::Phb
        } else {
            PathType::Sys
        }
    }
}

/// The PCI address of the device that a folder in sysfs belongs to.
pub fn address_of(folder: &Path) -> Option<String> {
    fs::canonicalize(folder)
        .ok()?
        .ancestors()
        .map(name_of)
        .find(|name| is_address(name))
}

/// The addresses of the GPUs that the amdgpu driver has taken.
pub fn amd_gpus(system: &System) -> Vec<String> {
    system
        .list("sys/bus/pci/drivers/amdgpu")
        .into_iter()
        .filter(|name| is_address(name))
        .collect()
}

/// Whether `name` has the form `0000:03:00.0`.
fn is_address(name: &str) -> bool {
    let parts: Vec<_> = name.split([':', '.']).collect();
    parts.len() == 4
        && parts
            .iter()
            .all(|part| u32::from_str_radix(part, 16).is_ok())
}

/// A Broadcom PEX switch shows itself as two levels of switches, which cost no extra hop.
fn is_one_broadcom_switch(upper: &Path, lower: &Path) -> bool {
    let generation = broadcom_generation(upper, 0);
    generation.is_some() && generation == broadcom_generation(lower, 1)
}

/// The PCIe generation of a Broadcom PEX switch, if `switch` is this level of one (0 is the upper).
fn broadcom_generation(switch: &Path, level: u64) -> Option<u8> {
    // The last three digits of the subsystem's ID differ between switches of one generation.
    let model = pci_id(switch)? & !0xfff;
    if model == 0x1000_c010_1000_a000 {
        Some(4)
    } else if model == 0x1000_c030_1000_0000 | level << 12 {
        Some(5)
    } else {
        None
    }
}

/// The four 16-bit IDs of a device, as one number.
fn pci_id(device: &Path) -> Option<u64> {
    let mut id = 0;
    for name in ["vendor", "device", "subsystem_vendor", "subsystem_device"] {
        let text = read(device, name);
        let number = u16::from_str_radix(text.strip_prefix("0x")?, 16).ok()?;
        id = id << 16 | u64::from(number);
    }
    Some(id)
}
