//! Kernel sources: their languages, their headers, and the objects that they give.

use std::path::Path;

/// The language of a source, which its extension tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    /// HIP, or CUDA that is compiled as HIP.
    Hip,
    /// OpenCL C.
    OpenCl,
    /// LLVM's IR, as text or as bitcode.
    Ir,
    /// AMD's assembly.
    Assembly,
}

impl Language {
    /// `None` unless `file` is named like a source that can be compiled.
    pub fn of(file: &str) -> Option<Self> {
        match Path::new(file).extension()?.to_str()? {
            "hip" | "cu" => Some(Self::Hip),
            "cl" => Some(Self::OpenCl),
            "ll" | "bc" => Some(Self::Ir),
            "s" => Some(Self::Assembly),
            _ => None,
        }
    }

    /// Whether it is compiled with debug information.
    pub fn has_debug_information(self) -> bool {
        matches!(self, Self::Hip | Self::OpenCl)
    }
}

/// The sources of each object: every file by itself, but all IR files together if they are linked.
/// An object is named for its first source.
pub fn sources_by_object(files: &[String], link: bool) -> Vec<Vec<&str>> {
    let mut objects: Vec<Vec<&str>> = Vec::new();
    let mut linked = None;
    for file in files {
        let mut index = objects.len();
        if link && Language::of(file) == Some(Language::Ir) {
            index = *linked.get_or_insert(index);
        }
        match objects.get_mut(index) {
            Some(sources) => sources.push(file),
            None => objects.push(vec![file]),
        }
    }
    objects
}

/// The headers that a HIP or CUDA source is compiled with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Headers {
    /// Ours, which follow HIP.
    Bundled,
    /// ROCm's, which must be installed.
    Rocm,
    /// Ours, with CUDA's names and meanings.
    Cuda,
}

impl Headers {
    /// The headers of a `file` whose sources ask for none.
    pub fn default_for(file: &str) -> Self {
        if file.ends_with(".cu") {
            Self::Cuda
        } else {
            Self::Bundled
        }
    }

    /// What the manifest and the lock call them.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bundled => "bundled",
            Self::Rocm => "rocm",
            Self::Cuda => "cuda",
        }
    }

    /// The inverse of [`Self::name`]. The error says how to mend it.
    pub fn from_name(name: &str) -> Result<Self, String> {
        for headers in [Self::Bundled, Self::Rocm, Self::Cuda] {
            if headers.name() == name {
                return Ok(headers);
            }
        }
        Err(r#"use "bundled", "rocm" or "cuda""#.to_owned())
    }
}
