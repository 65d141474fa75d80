//! Target IDs such as `gfx90a:sramecc+:xnack-`, and the one rule for which code runs where.

mod processor;

use std::fmt;
use std::str::FromStr;

pub use processor::Processor;

use crate::text::{closest, printable};

// These are the features' bits in the ELF flags of a version 3 code object.
const XNACK_V3: u32 = 0x100;
const SRAMECC_V3: u32 = 0x200;

// In later versions each feature is a field of two bits, which starts at this bit.
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;

/// A processor and its feature settings: what code was built for, or what a device is.
///
/// A feature that is `None` is left open, or does not exist on the processor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId {
    processor: Processor,
    sramecc: Option<bool>,
    xnack: Option<bool>,
}

impl TargetId {
    /// The name of a folder for its code. Windows allows no colon in one.
    #[cfg(feature = "audit")]
    pub fn folder_name(self) -> String {
        self.to_string().replace(':', "-")
    }

    /// Drops the settings that the processor gives no choice of.
    const fn new(processor: Processor, sramecc: Option<bool>, xnack: Option<bool>) -> Self {
        Self {
            processor,
            sramecc: if processor.has_sramecc() {
                sramecc
            } else {
                None
            },
            xnack: if processor.has_xnack() { xnack } else { None },
        }
    }

    /// The target with this [`Processor::machine`] and these settings, as a constant can make it.
    pub const fn from_machine(machine: u8, sramecc: Option<bool>, xnack: Option<bool>) -> Self {
        Self::new(Processor::from_machine(machine), sramecc, xnack)
    }

    /// The target of a code object, from byte 8 of its ELF header and its `e_flags`.
    pub fn from_elf(abi_version: u8, e_flags: u32) -> Self {
        let processor = Processor::from_machine(e_flags as u8);
        if abi_version < 2 {
            // Before version 4 a feature was one bit, and could not be left open.
            return Self::new(
                processor,
                Some(e_flags & SRAMECC_V3 != 0),
                Some(e_flags & XNACK_V3 != 0),
            );
        }
        let sramecc = setting_in_flags(e_flags, SRAMECC_SHIFT);
        let xnack = setting_in_flags(e_flags, XNACK_SHIFT);
        Self::new(processor, sramecc, xnack)
    }

    /// The target of a device, from the name that HIP reports. Unlike [`FromStr`], this keeps a
    /// processor newer than our table and ignores features that we do not know.
    pub fn from_device_name(name: &str) -> Option<Self> {
        let (processor, features) = name.split_once(':').unwrap_or((name, ""));
        let processor = Processor::from_device_name(processor)?;
        let sramecc = setting_in_text(features, "sramecc");
        let xnack = setting_in_text(features, "xnack");
        Some(Self::new(processor, sramecc, xnack))
    }

    /// The processor, without features.
    pub fn processor(&self) -> Processor {
        self.processor
    }

    /// Whether error correction of on-chip memory (`sramecc`) is on, unless that is left open.
    pub fn sramecc(&self) -> Option<bool> {
        self.sramecc
    }

    /// Whether memory accesses are retried after a page fault (`xnack`), unless that is left open.
    pub fn xnack(&self) -> Option<bool> {
        self.xnack
    }

    /// Whether the processor is generic, and so stands for several.
    pub fn is_generic(&self) -> bool {
        self.processor.is_generic()
    }

    /// The processor's default number of threads in a wave.
    pub fn wave_size(&self) -> u32 {
        self.processor.wave_size()
    }

    /// Whether code built for `self` runs on `device`, whichever way its open features are set.
    pub fn runs_on(&self, device: &TargetId) -> Result<(), Mismatch> {
        let mismatch = Mismatch {
            code: *self,
            device: *device,
            feature: None,
        };
        let is_same_processor = self.processor == device.processor;
        if !is_same_processor && Some(self.processor) != device.processor.generic() {
            return Err(mismatch);
        }
        for ((name, needed), (_, found)) in self.features().into_iter().zip(device.features()) {
            if let Some(needed) = needed
                && Some(needed) != found
            {
                return Err(Mismatch {
                    feature: Some((name, needed, found)),
                    ..mismatch
                });
            }
        }
        Ok(())
    }

    /// Whether code built for `self` runs on any of the devices that `wanted` stands for.
    pub fn runs_on_some_of(&self, wanted: &TargetId) -> bool {
        wanted
            .settings()
            .iter()
            .any(|device| self.runs_on(device).is_ok())
    }

    /// Among targets that run on a device, the highest rank is the best: an exact processor
    /// before a generic one, then more features set.
    pub fn rank(&self) -> u8 {
        let set = u8::from(self.sramecc.is_some()) + u8::from(self.xnack.is_some());
        if self.is_generic() { set } else { set + 3 }
    }

    /// Every fully specified device that this ID stands for: each way to set its open features,
    /// on each processor that it covers if it is generic.
    pub fn settings(&self) -> Vec<TargetId> {
        if !self.processor.is_known() {
            return vec![*self];
        }
        let mut devices = Vec::new();
        for processor in Processor::all().filter(|processor| !processor.is_generic()) {
            if processor == self.processor || processor.generic() == Some(self.processor) {
                for sramecc in choices(self.sramecc) {
                    for xnack in choices(self.xnack) {
                        devices.push(Self::new(processor, sramecc, xnack));
                    }
                }
            }
        }
        devices.sort();
        devices.dedup();
        devices
    }

    fn features(&self) -> [(&'static str, Option<bool>); 2] {
        [("sramecc", self.sramecc), ("xnack", self.xnack)]
    }
}

impl From<Processor> for TargetId {
    fn from(processor: Processor) -> Self {
        Self::new(processor, None, None)
    }
}

/// The candidate whose code is best for `device`: of those that run there, the one with the highest
/// [`TargetId::rank`], and the first of equals.
pub fn best_for<T>(
    device: &TargetId,
    candidates: impl IntoIterator<Item = T>,
    target_of: impl Fn(&T) -> TargetId,
) -> Option<T> {
    let mut best: Option<(u8, T)> = None;
    for candidate in candidates {
        let target = target_of(&candidate);
        let is_better = best.as_ref().is_none_or(|(rank, _)| target.rank() > *rank);
        if is_better && target.runs_on(device).is_ok() {
            best = Some((target.rank(), candidate));
        }
    }
    best.map(|(_, candidate)| candidate)
}

/// The settings that a device may have: both, if `setting` is open.
fn choices(setting: Option<bool>) -> [Option<bool>; 2] {
    [setting.or(Some(false)), setting.or(Some(true))]
}

fn setting_in_flags(e_flags: u32, shift: u32) -> Option<bool> {
    const OFF: u32 = 2;
    const ON: u32 = 3;
    match (e_flags >> shift) & 3 {
        OFF => Some(false),
        ON => Some(true),
        _ => None,
    }
}

/// The first setting of `feature` in a list such as `sramecc+:xnack-`.
fn setting_in_text(features: &str, feature: &str) -> Option<bool> {
    for part in features.split(':') {
        if let Some((name, on)) = split_feature(part)
            && name == feature
        {
            return Some(on);
        }
    }
    None
}

/// Splits `xnack+` into the feature's name and whether it is on.
fn split_feature(text: &str) -> Option<(&str, bool)> {
    let on = text.strip_suffix('+').map(|name| (name, true));
    on.or_else(|| text.strip_suffix('-').map(|name| (name, false)))
}

fn sign(on: bool) -> char {
    if on { '+' } else { '-' }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.processor.to_string();
        for (name, setting) in self.features() {
            if let Some(on) = setting {
                text += &format!(":{name}{}", sign(on));
            }
        }
        f.pad(&text)
    }
}

impl fmt::Debug for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for TargetId {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse_target(text).map_err(|why| ParseError(format!("`{}` {why}", printable(text))))
    }
}

/// The error is a clause that can follow the text.
fn parse_target(text: &str) -> Result<TargetId, String> {
    let mut parts = text.split(':');
    let name = parts.next().unwrap_or_default();
    let Some(processor) = Processor::from_name(name) else {
        return Err(match closest(name, Processor::names()) {
            Some(near) => format!("is not a known AMD target; did you mean `{near}`?"),
            None => "is not a known AMD target, such as `gfx1100` or `gfx90a:xnack-`".into(),
        });
    };
    let mut target = TargetId::from(processor);
    for part in parts {
        let Some((name @ ("sramecc" | "xnack"), on)) = split_feature(part) else {
            let known = "`sramecc+`, `sramecc-`, `xnack+` or `xnack-`";
            return Err(format!("has a feature that is not {known}"));
        };
        let (exists, setting) = match name {
            "sramecc" => (processor.has_sramecc(), &mut target.sramecc),
            _ => (processor.has_xnack(), &mut target.xnack),
        };
        if !exists {
            return Err(format!("sets {name}, which {processor} has no setting for"));
        }
        if setting.replace(on).is_some() {
            return Err(format!("sets {name} twice"));
        }
    }
    Ok(target)
}

/// Why a text is not a target ID.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError(String);

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ParseError {}

/// Why code does not run on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    code: TargetId,
    device: TargetId,
    /// The feature at fault, with the code's setting and the device's; else it is the processor.
    feature: Option<(&'static str, bool, Option<bool>)>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = self.code.processor;
        let device = self.device.processor;
        match self.feature {
            None if code.is_generic() => write!(f, "{code} does not cover {device}"),
            None => write!(f, "built for {code}, not {device}"),
            Some((name, needed, Some(found))) => {
                write!(
                    f,
                    "needs {name}{}, but the device has {name}{}",
                    sign(needed),
                    sign(found)
                )
            }
            Some((name, needed, None)) => {
                let device = self.device;
                write!(
                    f,
                    "needs {name}{}, but {device} may have {name}{}",
                    sign(needed),
                    sign(!needed)
                )
            }
        }
    }
}

impl std::error::Error for Mismatch {}
