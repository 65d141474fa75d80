//! Warns of flags and macros that the CPU device cannot follow. They change the numbers only of
//! some kernels or on some inputs, so the build goes on.

use std::fs;
use std::path::{Path, PathBuf};

use super::Headers;

/// One warning for each of a source's `flags` that changes how a GPU computes with floats.
pub(super) fn flag_warnings(source: &str, flags: &[String]) -> Vec<String> {
    let mut warnings = Vec::new();
    for flag in flags {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        let difference = match name {
            "-fgpu-flush-denormals-to-zero" | "-fcuda-flush-denormals-to-zero" => {
                "keeps subnormal numbers"
            }
            "-fdenormal-fp-math" | "-fdenormal-fp-math-f32" if !value.starts_with("ieee") => {
                "keeps subnormal numbers"
            }
            "-ffp-eval-method" if value != "source" => "computes with floats as floats",
            _ => continue,
        };
        warnings.push(format!(
            "{source}: the CPU device {difference} in spite of `{flag}`; compare with a tolerance"
        ));
    }
    warnings
}

/// One warning for each of the package's files that asks a macro for the size of a wave.
pub(super) fn macro_warnings(
    root: &Path,
    inputs: &[PathBuf],
    wave_size: u32,
    headers: Option<Headers>,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for path in inputs.iter().filter(|path| path.is_relative()) {
        // The compiler has just read it, and this is only a warning.
        let bytes = fs::read(root.join(path)).unwrap_or_default();
        if let Some((line, name)) =
            first_wave_macro(&String::from_utf8_lossy(&bytes), wave_size, headers)
        {
            warnings.push(format!(
                "{}:{line}: `{name}` is not defined on the CPU device, whose waves here have \
                 {wave_size} lanes; take their size from `warpSize`",
                path.display()
            ));
        }
    }
    warnings
}

/// A source that finds no macro of gfx9 takes its waves to have 32 lanes. With `headers`, the
/// macros that give the size itself are defined.
fn first_wave_macro(text: &str, wave_size: u32, headers: Option<Headers>) -> Option<(usize, &str)> {
    for (index, line) in text.lines().enumerate() {
        if !line.trim_start().starts_with('#') {
            continue;
        }
        for word in line.split(|char: char| !char.is_alphanumeric() && char != '_') {
            let is_of_gfx9 = word == "__GFX9__" || word.starts_with("__gfx9");
            let gives_the_size = word.starts_with("__AMDGCN_WAVEFRONT_SIZE");
            if gives_the_size && headers.is_none() || is_of_gfx9 && wave_size == 64 {
                return Some((index + 1, word));
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_of_gfx9_counts_only_with_waves_of_64() {
        let text = "// __GFX9__\n#if defined(__gfx90a__)\n#elif __AMDGCN_WAVEFRONT_SIZE__ == 32\n";
        assert_eq!(first_wave_macro(text, 64, None), Some((2, "__gfx90a__")));
        assert_eq!(
            first_wave_macro(text, 32, None),
            Some((3, "__AMDGCN_WAVEFRONT_SIZE__"))
        );
        assert_eq!(first_wave_macro(text, 32, Some(Headers::Bundled)), None);
    }
}
