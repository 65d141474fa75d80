//! Crates as users write them, right and wrong, from `Cargo.toml` to a launch.

mod across_targets;
mod advice;
mod bools;
mod build_errors;
mod contracts;
mod copies;
mod defects;
mod documentation;
mod dynamic_lds;
#[cfg(unix)]
mod editors;
mod evidence;
mod families;
mod findings;
mod generate;
mod generated;
mod globals;
mod grid_barrier;
mod hidden_parts;
mod libraries;
mod line_tables;
mod lock;
mod manifest;
mod manual;
mod members;
mod original_uses;
mod originals;
mod outcomes;
mod package;
mod prebuilt;
#[cfg(unix)]
mod prebuilt_inputs;
mod promises;
#[cfg(target_os = "linux")]
mod real_hip;
mod rebuilds;
#[cfg(unix)]
mod sccache;
mod signatures;
mod source_sets;
mod split_libraries;
mod struct_limits;
mod triton;
mod triton_assumptions;
mod variants;
