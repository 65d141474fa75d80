//! Kernels' parameter types from their Itanium mangled names.

mod parse;

use parse::{Function, Id, Node};

use super::reader::{EvidenceReader, OTHER_LAYOUT};
use super::{CType, Evidence, Parameter, Source, library};
use crate::Result;
use crate::code_object::{AmdKernel, ArgMetadata};
use registry_model::types::{MAX_DEPTH, Scalar};

/// Reads a kernel's name.
pub(super) struct Reader;

impl EvidenceReader for Reader {
    fn read(
        &self,
        kernel: &AmdKernel<'_>,
        args: &[&ArgMetadata<'_>],
        _known: &[Evidence],
    ) -> Result<Vec<Evidence>> {
        let sizes: Vec<u32> = args.iter().map(|arg| arg.size).collect();
        let why = match parameters(kernel.name, &sizes) {
            Ok(types) => {
                let parameters = types.into_iter().map(Parameter::unnamed).collect();
                return Ok(vec![Evidence::new(Source::MangledName, parameters)]);
            }
            Err(Failure::NoParameterList) => return Ok(Vec::new()),
            Err(Failure::NotUnderstood) => {
                "it is not in the part of C++'s mangling that this release knows; build with `-g`"
            }
            Err(Failure::OtherLayout) => OTHER_LAYOUT,
        };
        Ok(vec![Evidence::unread(Source::MangledName, args.len(), why)])
    }
}

/// Why a symbol gives no types.
pub(super) enum Failure {
    /// It is not mangled, or is mangled as a variable is, which assembly often does.
    NoParameterList,
    NotUnderstood,
    OtherLayout,
}

/// The types of the parameters of `symbol`, if it is wholly understood and they have these `sizes`.
pub(super) fn parameters(symbol: &str, sizes: &[u32]) -> Result<Vec<CType>, Failure> {
    if !symbol.starts_with("_Z") {
        return Err(Failure::NoParameterList);
    }
    let function = Function::parse(symbol).ok_or(Failure::NotUnderstood)?;
    if function.parameters.is_empty() {
        return Err(Failure::NoParameterList);
    }
    let mut types = Vec::new();
    for &parameter in &function.parameters {
        let (pattern, repeats) = match function.nodes[parameter] {
            Node::Expansion(pattern) => {
                let length = function
                    .pack_length(pattern)
                    .or_else(|| function.pack_length_in_instance(pattern));
                (pattern, length.ok_or(Failure::NotUnderstood)?)
            }
            _ => (parameter, 1),
        };
        if types.len() + repeats > sizes.len() {
            return Err(Failure::OtherLayout);
        }
        types.extend((0..repeats).map(|index| function.resolve(pattern, index, 0).0));
    }
    // One `long` that is passed by value shows how wide they all are.
    let long = types
        .iter()
        .zip(sizes)
        .find(|(ty, _)| matches!(ty, CType::Long { .. }));
    if let Some((_, &size)) = long {
        if !matches!(size, 4 | 8) {
            return Err(Failure::OtherLayout);
        }
        for ty in &mut types {
            set_long_size(ty, size);
        }
    }
    if !have_sizes(&types, sizes) {
        return Err(Failure::OtherLayout);
    }
    Ok(types)
}

/// Whether each type may have the size that stands beside it.
fn have_sizes(types: &[CType], sizes: &[u32]) -> bool {
    if types.len() != sizes.len() {
        return false;
    }
    // A name defines no struct, so only the sizes of other types are known.
    let no_definitions = Evidence::new(Source::MangledName, Vec::new());
    for (ty, &size) in types.iter().zip(sizes) {
        let is_possible = match no_definitions.size_of(ty) {
            Some(known) => known == size,
            None => *ty != CType::Void,
        };
        if !is_possible {
            return false;
        }
    }
    true
}

/// Replaces each `long` in `ty` by the integer of `size` bytes.
fn set_long_size(ty: &mut CType, size: u32) {
    match ty {
        CType::Long { signed } => *ty = CType::integer(*signed, size),
        CType::Pointer { pointee: inner, .. } | CType::Array(inner, _) => {
            set_long_size(inner, size)
        }
        _ => {}
    }
}

impl Function<'_> {
    /// The length of the pack that `pattern` expands.
    fn pack_length(&self, mut pattern: Id) -> Option<usize> {
        for _ in 0..MAX_DEPTH {
            pattern = match &self.nodes[pattern] {
                Node::Qualified { inner, .. } | Node::Pointer(inner) => *inner,
                Node::Parameter(index) => *self.template_args.get(*index)?,
                Node::Pack(elements) => return Some(elements.len()),
                _ => break,
            };
        }
        None
    }

    /// The length of the pack that a `pattern` such as `const View<T>*` expands.
    fn pack_length_in_instance(&self, mut pattern: Id) -> Option<usize> {
        while let Node::Qualified { inner, .. } | Node::Pointer(inner) = self.nodes[pattern] {
            pattern = inner;
        }
        let Node::Instance { args, .. } = &self.nodes[pattern] else {
            return None;
        };
        // A pack that is written out among the arguments is the template's own, and not expanded.
        args.iter()
            .filter(|&&arg| matches!(self.nodes[arg], Node::Parameter(_)))
            .find_map(|&arg| self.pack_length(arg))
    }

    /// The type of `id` for one element of any pack, and whether it is known to be `const`.
    fn resolve(&self, id: Id, element: usize, depth: usize) -> (CType, bool) {
        let inner = |id| self.resolve(id, element, depth + 1);
        let unknown = (CType::Unknown, false);
        if depth + 2 >= MAX_DEPTH {
            return unknown;
        }
        match &self.nodes[id] {
            Node::Builtin(ty) => (ty.clone(), false),
            Node::Qualified {
                is_const,
                inner: id,
            } => {
                let (ty, was_const) = inner(*id);
                (ty, *is_const || was_const)
            }
            Node::Pointer(pointee) => match inner(*pointee) {
                // A typedef that is not resolved may hide a `const`.
                (CType::Unknown, false) => unknown,
                (pointee, is_const) => (CType::pointer(!is_const, pointee), false),
            },
            Node::Array(id, length) => match inner(*id) {
                (CType::Unknown | CType::Scalar(Scalar::Bool), is_const) => {
                    (CType::Unknown, is_const)
                }
                (ty, is_const) => (CType::Array(Box::new(ty), *length), is_const),
            },
            Node::Name {
                name,
                is_certain: true,
                is_nested,
            } => {
                let known = match library::cuda_vector(name) {
                    Some(vector) if !is_nested => Some(vector),
                    _ => library::by_name(name),
                };
                (known.unwrap_or_else(|| CType::named(name)), false)
            }
            Node::Instance { template, args } => match (&self.nodes[*template], &args[..]) {
                (
                    Node::Name {
                        name: library::VECTOR,
                        ..
                    },
                    &[lane, count],
                ) => {
                    let vector = self
                        .number(count)
                        .and_then(|n| library::vector(inner(lane).0, n));
                    (
                        vector.unwrap_or_else(|| CType::named(library::VECTOR)),
                        false,
                    )
                }
                (
                    Node::Name {
                        name,
                        is_certain: true,
                        ..
                    },
                    _,
                ) => (CType::named(name), false),
                _ => unknown,
            },
            Node::Parameter(index) => self
                .template_args
                .get(*index)
                .map_or(unknown, |&id| inner(id)),
            Node::Pack(elements) => elements.get(element).map_or(unknown, |&id| inner(id)),
            Node::Name { .. } | Node::Expansion(_) | Node::Number(_) | Node::Other => unknown,
        }
    }

    fn number(&self, id: Id) -> Option<i64> {
        let id = match self.nodes[id] {
            Node::Parameter(index) => *self.template_args.get(index)?,
            _ => id,
        };
        match self.nodes[id] {
            Node::Number(number) => Some(number),
            _ => None,
        }
    }
}
