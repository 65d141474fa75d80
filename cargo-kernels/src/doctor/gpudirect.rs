//! RCCL's decision on whether an adapter reads and writes GPU memory directly (GPUDirect RDMA).

use std::fmt;

use serde::Serialize;

use super::pci::PathType;

/// The values of the variables that RCCL's decision depends on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Settings {
    /// The longest path on which GPUDirect is used.
    pub level: PathType,
    pub reads: bool,
    pub dma_buf: bool,
    pub relaxed_ordering: bool,
    /// Whether a GPU may send through another that is nearer to the adapter.
    pub pxn: bool,
}

impl Settings {
    /// Reads the settings, with RCCL's defaults for what is unset or not understood.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let number = |name| variable(name).as_deref().and_then(leading_number);
        let level = variable("NCCL_NET_GDR_LEVEL")
            .as_deref()
            .and_then(parse_level);
        Self {
            level: level.unwrap_or(PathType::Pxb),
            reads: number("NCCL_NET_GDR_READ") != Some(0),
            dma_buf: number("NCCL_DMABUF_ENABLE").unwrap_or(0) != 0,
            relaxed_ordering: matches!(number("NCCL_IB_PCI_RELAXED_ORDERING"), None | Some(1 | 2)),
            pxn: number("NCCL_PXN_DISABLE").unwrap_or(1) != 1,
        }
    }
}

/// A path type's exact name, or a number on the older, shorter scale.
pub fn parse_level(text: &str) -> Option<PathType> {
    if let Some(named) = PathType::ALL.into_iter().find(|level| level.name() == text) {
        return Some(named);
    }
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    Some(match leading_number(text)? {
        0 => PathType::Loc,
        1 => PathType::Pix,
        2 => PathType::Pxb,
        3 => PathType::Phb,
        _ => PathType::Sys,
    })
}

/// Like C's `strtol`, this ignores what follows the number.
fn leading_number(text: &str) -> Option<i64> {
    let text = text.trim_start();
    let (sign, text) = match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text),
    };
    let (radix, text) = match text.strip_prefix("0x") {
        Some(rest) => (16, rest),
        None => (10, text),
    };
    let digits = text.split(|c: char| !c.is_digit(radix)).next()?;
    if digits.is_empty() {
        return None;
    }
    Some(sign * i64::from_str_radix(digits, radix).unwrap_or(i64::MAX))
}

/// A GPU and an adapter, in one direction.
#[derive(Clone, Copy)]
pub struct Link {
    pub adapter_supports: bool,
    pub gpu_supports: bool,
    pub path: PathType,
    /// On a PXN path, the path from the GPU in between.
    pub proxy_path: Option<PathType>,
}

/// What the adapter does with GPU memory: it reads to send, and writes to receive.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Read,
    Write,
}

/// Why data would go through host memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    Adapter,
    Gpu,
    ReadsOff,
    TooFar { path: PathType, level: PathType },
}

impl Link {
    pub fn uses_gdr(&self, direction: Direction, settings: &Settings) -> Result<(), Refusal> {
        let path = self.proxy_path.unwrap_or(self.path);
        let level = settings.level;
        if !self.adapter_supports {
            Err(Refusal::Adapter)
        } else if !self.gpu_supports {
            Err(Refusal::Gpu)
        } else if direction == Direction::Read && !settings.reads {
            Err(Refusal::ReadsOff)
        } else if path > level {
            Err(Refusal::TooFar { path, level })
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Adapter => f.write_str("there is neither a peer-memory driver nor dma-buf"),
            Self::Gpu => f.write_str("the GPU's memory is not all visible on PCI (no large BAR)"),
            Self::ReadsOff => f.write_str("NCCL_NET_GDR_READ is 0"),
            Self::TooFar { path, level } => {
                write!(
                    f,
                    "{} is beyond NCCL_NET_GDR_LEVEL, {}",
                    path.name(),
                    level.name()
                )
            }
        }
    }
}

/// The verbs function that registers a buffer with the adapter.
pub fn registration_call(is_dma_buf: bool, settings: &Settings) -> &'static str {
    match (is_dma_buf, settings.relaxed_ordering) {
        (true, _) => "ibv_reg_dmabuf_mr",
        (false, true) => "ibv_reg_mr_iova2",
        (false, false) => "ibv_reg_mr",
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use Direction::{Read, Write};
    use PathType::*;

    use super::*;

    fn settings(variables: &[(&str, &str)]) -> Settings {
        let variables = BTreeMap::from_iter(variables.iter().copied());
        Settings::from_variables(|name| variables.get(name).map(ToString::to_string))
    }

    fn link(path: PathType) -> Link {
        Link {
            adapter_supports: true,
            gpu_supports: true,
            path,
            proxy_path: None,
        }
    }

    #[test]
    fn both_ends_must_support_it() {
        let uses_gdr = |link: Link| link.uses_gdr(Write, &settings(&[]));
        assert_eq!(
            uses_gdr(Link {
                adapter_supports: false,
                ..link(Pix)
            }),
            Err(Refusal::Adapter)
        );
        assert_eq!(
            uses_gdr(Link {
                gpu_supports: false,
                ..link(Pix)
            }),
            Err(Refusal::Gpu)
        );
    }

    #[test]
    fn the_path_may_be_as_long_as_the_level() {
        for direction in [Read, Write] {
            let used = |variables| {
                [Pix, Pxb, Phb, Sys]
                    .map(|path| link(path).uses_gdr(direction, &settings(variables)).is_ok())
            };
            assert_eq!(used(&[]), [true, true, false, false]);
            assert_eq!(used(&[("NCCL_NET_GDR_LEVEL", "SYS")]), [true; 4]);
            assert_eq!(used(&[("NCCL_NET_GDR_LEVEL", "LOC")]), [false; 4]);
        }
    }

    #[test]
    fn a_path_through_another_gpu_counts_from_that_gpu() {
        let through = |path| {
            Link {
                proxy_path: Some(path),
                ..link(Pxn)
            }
            .uses_gdr(Read, &settings(&[]))
        };
        assert_eq!(through(Pix), Ok(()));
        assert_eq!(
            through(Phb),
            Err(Refusal::TooFar {
                path: Phb,
                level: Pxb
            })
        );
    }

    #[test]
    fn switching_reads_off_leaves_writes_at_any_level() {
        for level in ["PIX", "SYS"] {
            let settings = settings(&[("NCCL_NET_GDR_READ", "0"), ("NCCL_NET_GDR_LEVEL", level)]);
            assert_eq!(link(Pix).uses_gdr(Read, &settings), Err(Refusal::ReadsOff));
            assert_eq!(link(Pix).uses_gdr(Write, &settings), Ok(()));
        }
    }

    #[test]
    fn a_level_is_an_exact_name_or_a_number_on_the_old_scale() {
        let numbers = ["0", "1", "2", "3", "4", "99999999999999999999", "3x"].map(parse_level);
        assert_eq!(numbers, [Loc, Pix, Pxb, Phb, Sys, Sys, Phb].map(Some));
        assert_eq!(parse_level("PXN"), Some(Pxn));
        assert_eq!(["sys", " 3", "-1", ""].map(parse_level), [None; 4]);
    }

    #[test]
    fn dma_buf_comes_before_relaxed_ordering() {
        let relaxed = settings(&[]);
        let strict = settings(&[("NCCL_IB_PCI_RELAXED_ORDERING", "0")]);
        assert_eq!(registration_call(true, &relaxed), "ibv_reg_dmabuf_mr");
        assert_eq!(registration_call(true, &strict), "ibv_reg_dmabuf_mr");
        assert_eq!(registration_call(false, &relaxed), "ibv_reg_mr_iova2");
        assert_eq!(registration_call(false, &strict), "ibv_reg_mr");
    }
}
