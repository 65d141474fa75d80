//! Kernels' parameter types from their Itanium mangled names.

mod parse;

use parse::{Function, Id, Node};

use super::{CType, Evidence, Source, library};
use registry_model::types::{MAX_DEPTH, Scalar};

/// The types of the parameters of `symbol`, if it is wholly understood and they have these `sizes`.
pub(super) fn parameters(symbol: &str, sizes: &[u32]) -> Option<Vec<CType>> {
    let function = Function::parse(symbol)?;
    let mut types = Vec::new();
    for &parameter in &function.parameters {
        let (pattern, repeats) = match function.nodes[parameter] {
            Node::Expansion(pattern) => (pattern, function.pack_length(pattern)?),
            _ => (parameter, 1),
        };
        if types.len() + repeats > sizes.len() {
            return None;
        }
        types.extend((0..repeats).map(|index| function.resolve(pattern, index, 0).0));
    }
    // One `long` that is passed by value shows how wide they all are.
    let long = types
        .iter()
        .zip(sizes)
        .find(|(ty, _)| matches!(ty, CType::Long { .. }));
    if let Some((_, &size)) = long {
        matches!(size, 4 | 8).then(|| types.iter_mut().for_each(|ty| settle_long(ty, size)))?;
    }
    let sizer = Evidence::new(Source::MangledName, Vec::new());
    let fits = |(ty, &size): (&CType, &u32)| {
        sizer
            .size_of(ty)
            .map_or(*ty != CType::Void, |own| own == size)
    };
    (types.len() == sizes.len() && types.iter().zip(sizes).all(fits)).then_some(types)
}

fn settle_long(ty: &mut CType, size: u32) {
    match ty {
        CType::Long { signed } => *ty = CType::integer(*signed, size),
        CType::Pointer { pointee: inner, .. } | CType::Array(inner, _) => settle_long(inner, size),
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
            } => (
                library::by_name(name).unwrap_or_else(|| CType::named(name)),
                false,
            ),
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
