//! The MessagePack indexes of a Tensile library, the kernel folder of rocBLAS and hipBLASLt.
//! Only what says which files and kernels must exist is read.

mod indexed;
mod tree;

pub use tree::{Branch, Leaf};

use crate::msgpack::Reader;
use crate::{Error, Result};

/// A master or a shard: a list of solutions, and a decision tree that picks among them.
#[derive(Clone, Debug)]
pub struct Index<'a> {
    /// Its own solutions. A master that is loaded lazily has none.
    pub solutions: Vec<Solution<'a>>,
    /// Whether it states a version, as the masters of hipBLASLt 7 do.
    pub has_version: bool,
    tree: Reader<'a>,
}

/// One way to run a matrix product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solution<'a> {
    /// The number by which the tree picks it.
    pub index: u64,
    /// The kernel that it launches.
    pub kernel: &'a str,
    /// Whether the kernel has a key of its own, as in hipBLASLt. rocBLAS uses the solution's name.
    pub has_kernel_name: bool,
}

/// A kernel of hipBLASLt's extension operations, such as softmax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation<'a> {
    /// The processor that it is for.
    pub processor: &'a str,
    /// The kernel's name in its code object.
    pub kernel: &'a str,
    /// The path of its code object.
    pub object: &'a str,
}

impl<'a> Index<'a> {
    /// Reads a `TensileLibrary*.dat`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        read_whole(bytes, Self::read)
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let mut solutions = None;
        let mut format_version = 1;
        let mut table = None;
        let mut blob = None;
        let mut tree = None;
        let mut has_version = false;
        for _ in 0..reader.map()? {
            match reader.key()? {
                b"solutions" => {
                    solutions = Some(read_solutions(reader)?);
                    continue;
                }
                b"format_version" => format_version = reader.clone().uint()?,
                b"solutions_index" => table = Some(reader.clone()),
                b"solutions_blob" => blob = Some(reader.clone().bin()?),
                b"library" => tree = Some(reader.clone()),
                b"version" => has_version = true,
                _ => {}
            }
            reader.skip()?;
        }
        let solutions = match format_version {
            ..indexed::VERSION => required(solutions, "the index", "solutions")?,
            indexed::VERSION => indexed::read_solutions(
                required(table, "the index", "solutions_index")?,
                required(blob, "the index", "solutions_blob")?,
            )?,
            newer => {
                return Err(Error::unknown(format_args!(
                    "an index of format version {newer}"
                )));
            }
        };
        Ok(Self {
            solutions,
            tree: required(tree, "the index", "library")?,
            has_version,
        })
    }

    /// The leaves of the tree, grouped by the processors that reach them.
    pub fn branches(&self) -> Result<Vec<Branch<'a>>> {
        tree::branches(self.tree.clone())
    }
}

/// The shards that a `*_Mapping.dat` names. It maps each one's first solution to its name.
pub fn mapping(bytes: &[u8]) -> Result<Vec<&str>> {
    read_whole(bytes, read_mapping)
}

fn read_mapping<'a>(reader: &mut Reader<'a>) -> Result<Vec<&'a str>> {
    let mut names = Vec::new();
    for _ in 0..reader.map()? {
        reader.skip()?;
        names.push(reader.str()?);
    }
    Ok(names)
}

/// The kernels that a `hipblasltExtOpLibrary.dat` lists, by processor, operation and type.
pub fn operations(bytes: &[u8]) -> Result<Vec<Operation<'_>>> {
    read_whole(bytes, read_operations)
}

fn read_operations<'a>(reader: &mut Reader<'a>) -> Result<Vec<Operation<'a>>> {
    let mut operations = Vec::new();
    for _ in 0..reader.map()? {
        let processor = reader.str()?;
        for _operation in 0..reader.map()? {
            reader.skip()?;
            for _type in 0..reader.map()? {
                reader.skip()?;
                for _ in 0..reader.array()? {
                    operations.push(read_operation(reader, processor)?);
                }
            }
        }
    }
    Ok(operations)
}

fn read_solutions<'a>(reader: &mut Reader<'a>) -> Result<Vec<Solution<'a>>> {
    let mut solutions = Vec::new();
    for _ in 0..reader.array()? {
        solutions.push(read_solution(reader)?);
    }
    Ok(solutions)
}

fn read_solution<'a>(reader: &mut Reader<'a>) -> Result<Solution<'a>> {
    let mut index = None;
    let mut name = None;
    let mut kernel_name = None;
    for _ in 0..reader.map()? {
        match reader.key()? {
            b"index" => index = Some(reader.uint()?),
            b"name" => name = Some(reader.str()?),
            b"kernelName" => kernel_name = Some(reader.str()?),
            _ => reader.skip()?,
        }
    }
    Ok(Solution {
        index: required(index, "a solution", "index")?,
        kernel: required(kernel_name.or(name), "a solution", "name")?,
        has_kernel_name: kernel_name.is_some(),
    })
}

fn read_operation<'a>(reader: &mut Reader<'a>, processor: &'a str) -> Result<Operation<'a>> {
    let mut kernel = None;
    let mut object = None;
    for _ in 0..reader.map()? {
        match reader.key()? {
            b"func_name" => kernel = Some(reader.str()?),
            b"co_path" => object = Some(reader.str()?),
            _ => reader.skip()?,
        }
    }
    Ok(Operation {
        processor,
        kernel: required(kernel, "an operation", "func_name")?,
        object: required(object, "an operation", "co_path")?,
    })
}

/// Reads a file that is exactly one value.
fn read_whole<'a, T>(
    bytes: &'a [u8],
    read: impl FnOnce(&mut Reader<'a>) -> Result<T>,
) -> Result<T> {
    if bytes.is_empty() || bytes.starts_with(b"version https://git-lfs") {
        return Err(Error::new(
            "this is not an index",
            crate::container::describe_other(bytes),
        ));
    }
    let mut reader = Reader::new(bytes);
    let value = read(&mut reader)?;
    match reader.rest().len() {
        0 => Ok(value),
        extra => Err(Error::damaged(format_args!(
            "{extra} trailing bytes follow the index"
        ))),
    }
}

fn required<T>(value: Option<T>, owner: &str, key: &str) -> Result<T> {
    value.ok_or_else(|| Error::damaged(format_args!("{owner} has no `{key}`")))
}
