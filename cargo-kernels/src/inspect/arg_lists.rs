//! The argument lists of AMD kernels, which the kernels of one template mostly have in common.
//!
//! They are most of a large library's report, so each is stored and turned into JSON only once.

use std::ops::Deref;
use std::sync::Arc;

use registry_formats::code_object::{AmdKernel, ArgMetadata};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::report::ArgJson;

/// How many earlier layouts a kernel is compared with. Hashing each would cost more than it saves.
const COMPARED: usize = 64;

/// A list of arguments that is cheap to clone and to print.
#[derive(Clone)]
pub struct ArgList {
    args: Arc<[ArgJson]>,
    json: Arc<RawValue>,
}

/// All the arguments of a kernel.
#[derive(Clone)]
pub struct ArgLists {
    pub explicit: ArgList,
    pub hidden: ArgList,
}

/// The lists that were made for the kernels of one code object.
#[derive(Default)]
pub struct KnownLists<'a>(Vec<(&'a [ArgMetadata<'a>], ArgLists)>);

impl<'a> KnownLists<'a> {
    pub fn of(&mut self, kernel: &'a AmdKernel<'a>) -> ArgLists {
        for (args, lists) in self.0.iter().rev().take(COMPARED) {
            if *args == kernel.args {
                return lists.clone();
            }
        }
        let lists = ArgLists {
            explicit: ArgList::new(kernel.args.iter().filter(|arg| !arg.is_hidden())),
            hidden: ArgList::new(kernel.args.iter().filter(|arg| arg.is_hidden())),
        };
        self.0.push((&kernel.args, lists.clone()));
        lists
    }
}

impl ArgList {
    fn new<'a>(args: impl Iterator<Item = &'a ArgMetadata<'a>>) -> Self {
        let args: Arc<[ArgJson]> = args.map(ArgJson::from).collect();
        let json = serde_json::value::to_raw_value(&*args).expect("an argument is a plain struct");
        Self {
            args,
            json: json.into(),
        }
    }
}

impl Deref for ArgList {
    type Target = [ArgJson];

    fn deref(&self) -> &[ArgJson] {
        &self.args
    }
}

impl Serialize for ArgList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}
