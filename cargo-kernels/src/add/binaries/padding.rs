//! Finds the arguments that only fill the space between real ones, as assembly kernels have them.

use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_model::layout::Slot;

use registry_pin::catalog::machine_code;

/// What padding is called, apart from underscores and a number.
const NAMES: [&str; 4] = ["pad", "padding", "reserved", "unused"];

/// The names of the kernel's padding arguments, each once.
///
/// A convolution has a real `pad`, or `pad0` and `pad1`. So a name counts only if several arguments
/// have the very same one, or if the code can be followed and is not seen to use the argument.
pub fn names_in(object: &CodeObject<'_>, kernel: &AmdKernel<'_>) -> Vec<String> {
    let slots = kernel.slots();
    let mut suspects: Vec<&str> = slots.iter().filter_map(suspect_name).collect();
    suspects.sort_unstable();
    suspects.dedup();

    let mut uses = None;
    let mut names = Vec::new();
    for name in suspects {
        let named: Vec<_> = slots.iter().filter(|it| it.name == Some(name)).collect();
        let is_padding = match named[..] {
            [slot] => uses
                .get_or_insert_with(|| machine_code::uses(object, kernel))
                .as_ref()
                .is_ok_and(|uses| is_idle(slot, &slots, &uses.used)),
            _ => true,
        };
        if is_padding {
            names.push(name.to_owned());
        }
    }
    names
}

fn suspect_name<'a>(slot: &Slot<&'a str>) -> Option<&'a str> {
    let name = slot.name.filter(|_| !slot.is_pointer())?;
    let word = name.trim_matches(|c: char| c == '_' || c.is_ascii_digit());
    NAMES.contains(&&*word.to_ascii_lowercase()).then_some(name)
}

/// Code that is seen to use no argument at all shows nothing of any one.
fn is_idle(slot: &Slot<&str>, all: &[Slot<&str>], used: &[std::ops::Range<u32>]) -> bool {
    let is_used = |slot: &Slot<&str>| {
        used.iter()
            .any(|bytes| bytes.start < slot.end() && slot.offset < bytes.end)
    };
    !is_used(slot) && all.iter().any(is_used)
}
