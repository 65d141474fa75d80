//! The type checks, from the readers of evidence to the compiler's errors.

mod compile_fail;
mod corpus;
mod declarations;
mod hostile;
mod languages;
mod leaves;
mod readers;
mod sending;
mod twins;
mod unread;

use std::path::Path;

use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_formats::types::TypeReader;
use registry_model::lock::Lock;
use registry_model::record::Arg;
use registry_model::types::{ArgType, Evidence};

/// The bytes of one of the committed objects.
fn object(name: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("objects/{name}.hsaco"));
    std::fs::read(path).expect("kernels/build makes it")
}

/// The kernel whose symbol is `name`, or has that name mangled in it.
fn find_kernel<'o, 'a>(object: &'o CodeObject<'a>, name: &str) -> &'o AmdKernel<'a> {
    let mangled = format!("{}{name}", name.len());
    object
        .kernels
        .iter()
        .find(|k| k.name == name || k.name.contains(&mangled))
        .expect(name)
}

fn evidence(object_name: &str, kernel: &str) -> Vec<Evidence> {
    let bytes = object(object_name);
    let object = CodeObject::parse(&bytes).unwrap();
    TypeReader::new(&object)
        .evidence(find_kernel(&object, kernel))
        .unwrap()
}

/// `evidence` after it was written to a lock, and read back.
fn stored_and_read(evidence: &Evidence) -> Evidence {
    let mut lock = Lock::default();
    lock.kernels
        .entry("k".into())
        .or_default()
        .evidence
        .push(evidence.clone());
    let mut read = Lock::parse(&registry_pin::lock_text(&lock)).unwrap();
    read.kernels.remove("k").unwrap().evidence.remove(0)
}

/// The explicit arguments of `kernel`, with no types yet.
fn plain_args(kernel: &AmdKernel<'_>) -> Vec<Arg> {
    let args = kernel.explicit_args().enumerate().map(|(index, arg)| Arg {
        name: format!("arg{index}"),
        offset: arg.offset,
        size: arg.size,
        pointer: arg.is_pointer(),
        ty: Some(ArgType::plain(arg.is_pointer(), arg.size)),
    });
    args.collect()
}
