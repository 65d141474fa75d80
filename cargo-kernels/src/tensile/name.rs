//! What a file is, by its name. Tensile finds everything by name, so the check must too.

use registry_model::target::TargetId;

/// How the object with each architecture's helper kernels starts.
pub const HELPERS: &str = "Kernels.so-000-";

/// The part that a file plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The index that the library opens first.
    Master,
    /// An index that a master or a Mapping names.
    Shard,
    /// hipBLASLt's table from solution numbers to shards.
    Mapping,
    /// hipBLASLt's list of extension operations.
    Operations,
    /// A code object, or a bundle of them.
    Object,
}

/// A file's name, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileName {
    pub role: Role,
    /// The name without its extension, and for an object also without its xnack setting.
    pub stem: String,
    /// The architecture that the name ends in.
    pub arch: Option<Arch>,
}

/// A processor as a file name spells it, and any xnack setting. It is not a [`TargetId`], because
/// Tensile finds files by this spelling, even where it names no processor that we know.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arch {
    pub processor: String,
    /// The setting is `-xnack+`, `-xnack-` or empty.
    pub xnack: &'static str,
}

impl FileName {
    /// Returns `None` for a file that is not Tensile's.
    pub fn parse(file: &str) -> Option<Self> {
        if let Some(stem) = file.strip_suffix(".co").or(file.strip_suffix(".hsaco")) {
            let (without_xnack, _) = split_xnack(stem);
            return Some(Self {
                role: Role::Object,
                stem: without_xnack.to_owned(),
                arch: Arch::at_end_of(stem),
            });
        }
        let stem = file
            .strip_suffix(".dat")
            .or(file.strip_suffix(".dat.zlib"))?;
        let mapping = stem
            .strip_prefix("TensileLiteLibrary")
            .and(stem.strip_suffix("_Mapping"));
        let arch = Arch::at_end_of(mapping.unwrap_or(stem));
        let before_arch = match stem.rsplit_once('_') {
            Some((before, _)) if arch.is_some() => before,
            _ => stem,
        };
        let role = match before_arch {
            _ if mapping.is_some() => Role::Mapping,
            "TensileLibrary" | "TensileLibrary_lazy" => Role::Master,
            "hipblasltExtOpLibrary" => Role::Operations,
            _ => Role::Shard,
        };
        Some(Self {
            role,
            stem: stem.to_owned(),
            arch,
        })
    }

    pub fn processor(&self) -> Option<&str> {
        self.arch.as_ref().map(|arch| arch.processor.as_str())
    }
}

impl Arch {
    pub fn any_xnack(processor: &str) -> Self {
        Self {
            processor: processor.to_owned(),
            xnack: "",
        }
    }

    pub fn at_end_of(stem: &str) -> Option<Self> {
        let (stem, xnack) = split_xnack(stem);
        let (before, processor) = stem.split_at(stem.rfind("gfx")?);
        let is_last_word = before.ends_with(['_', '-']) && !processor.contains('_');
        is_last_word.then(|| Self {
            processor: processor.to_owned(),
            xnack,
        })
    }

    /// Whether a file with this in its name is loaded on `device`.
    pub fn covers(&self, device: &Self) -> bool {
        self.processor == device.processor
            && (self.xnack.is_empty() || device.xnack.is_empty() || self.xnack == device.xnack)
    }

    /// The architecture written as a target ID, such as `gfx90a:xnack-`.
    pub fn id(&self) -> String {
        format!("{}{}", self.processor, self.xnack.replacen('-', ":", 1))
    }

    /// Whether files for this architecture are meant for `target`.
    pub fn serves(&self, target: TargetId) -> bool {
        TargetId::from_device_name(&self.id()).is_some_and(|own| own.runs_on_some_of(&target))
    }

    /// Whether code built for `code` runs on some GPU of this kind.
    pub fn runs(&self, code: TargetId) -> bool {
        match TargetId::from_device_name(&self.id()) {
            Some(target) if target.processor().is_known() => code.runs_on_some_of(&target),
            // We cannot tell which machine code a processor newer than our table has.
            _ => !code.processor().is_known(),
        }
    }
}

fn split_xnack(stem: &str) -> (&str, &'static str) {
    for xnack in ["-xnack+", "-xnack-"] {
        if let Some(rest) = stem.strip_suffix(xnack) {
            return (rest, xnack);
        }
    }
    (stem, "")
}
