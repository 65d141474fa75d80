//! Holds an object against what its device libraries and its header's macros were chosen for.
//!
//! Flags, module flags and function attributes can all overrule what clang is asked for, so only the
//! object tells what was made.

use std::collections::BTreeSet;

use registry_formats::code_object::CodeObject;
use registry_model::target::TargetId;

use super::CompileError;
use super::flags::Flags;
use super::task::Task;

/// Parts of the names whose meaning comes from a wave size that we chose.
const OF_THE_WAVE: [&str; 17] = [
    "WAVEFRONT_SIZE",
    "WAVE_SIZE",
    "__activemask",
    "__all(",
    "__any(",
    "__ballot",
    "__lane_id",
    "__lanemask_",
    "__match_a",
    "__ockl_",
    "__oclc_wavefrontsize",
    "__shfl",
    "__syncthreads_",
    "_sync(",
    "cooperative_groups",
    "sub_group",
    "warpSize",
];

/// What the device libraries and the header's macros are chosen for, beside the target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Assumptions {
    pub version: u8,
    pub wave_size: u32,
}

impl Assumptions {
    /// What the task asks for, with the flags that clang's driver acts on.
    pub(super) fn of_task(task: &Task<'_>, flags: &Flags) -> Self {
        let mut assumed = Self {
            version: task.version,
            wave_size: task.target.wave_size(),
        };
        for flag in flags.of_the_driver(&task.target.processor().to_string()) {
            match flag.split_once('=') {
                Some(("-mcode-object-version", version)) => {
                    assumed.version = version.parse().unwrap_or(assumed.version);
                }
                None if flag == "-mwavefrontsize64" => assumed.wave_size = 64,
                None if flag == "-mno-wavefrontsize64" => {
                    assumed.wave_size = task.target.wave_size();
                }
                _ => {}
            }
        }
        assumed
    }

    /// What is true of `object`. The wave size stays as it is unless all kernels have another.
    pub(super) fn corrected_by(self, object: &CodeObject<'_>) -> Self {
        let sizes = Vec::from_iter(wave_sizes(object));
        Self {
            version: object.version,
            wave_size: if let [size] = sizes[..] {
                size
            } else {
                self.wave_size
            },
        }
    }

    /// The flags that make the driver choose these libraries, whatever came before them.
    pub(super) fn flags(self) -> [String; 2] {
        let negation = if self.wave_size == 64 { "" } else { "no-" };
        [
            format!("-mcode-object-version={}", self.version),
            format!("-m{negation}wavefrontsize64"),
        ]
    }
}

fn wave_sizes(object: &CodeObject<'_>) -> BTreeSet<u32> {
    object
        .kernels
        .iter()
        .map(|kernel| kernel.wave_size)
        .collect()
}

pub(super) fn has_two_wave_sizes(object: &CodeObject<'_>) -> bool {
    wave_sizes(object).len() > 1
}

/// Refuses the `text` of a source with two wave sizes, if it relies on the one that we chose.
pub(super) fn refuse_use_of_the_wave(source: &str, text: &str) -> Result<(), CompileError> {
    let Some(name) = OF_THE_WAVE.iter().find(|name| text.contains(**name)) else {
        return Ok(());
    };
    let name = name.trim_end_matches('(');
    Err(CompileError::new(format!(
        "`{source}` has kernels with waves of 32 and of 64, but `{name}` can suit only one size"
    ))
    .with_fix("give all its kernels one wave size, or put them in two files"))
}

/// Refuses IR that asks for another processor's instructions, which LLVM would put in an object that
/// is marked as the task's. Even processors that one generic target covers differ in those.
pub(super) fn check_processors(task: &Task<'_>, ir: &str) -> Result<(), CompileError> {
    for name in processors_of_functions(ir) {
        let Ok(asked) = name.parse::<TargetId>() else {
            continue;
        };
        if asked.processor() == task.target.processor() || asked.runs_on_some_of(&task.target) {
            continue;
        }
        let cause = format!(
            "`{}` has functions for {asked}, and is compiled for {}",
            task.sources.join("`, `"),
            task.target
        );
        return Err(CompileError::new(cause).with_fix(
            "remove the \"target-cpu\" and \"target-features\" attributes, or list only that GPU \
             in `targets`",
        ));
    }
    Ok(())
}

/// The `target-cpu` of each function that `ir` defines. It is one module as LLVM prints it.
fn processors_of_functions(ir: &str) -> BTreeSet<&str> {
    let mut groups = BTreeSet::new();
    let mut processors = BTreeSet::new();
    for line in ir.lines() {
        if line.starts_with("define ") {
            groups.extend(line.split(' ').filter(|word| word.starts_with('#')));
        } else if let Some(definition) = line.strip_prefix("attributes ")
            && let Some((group, attributes)) = definition.split_once(' ')
            && let Some((_, value)) = attributes.split_once("\"target-cpu\"=\"")
            && groups.contains(group)
        {
            processors.extend(value.split('"').next());
        }
    }
    processors
}
