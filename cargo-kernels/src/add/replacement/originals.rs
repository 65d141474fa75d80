//! Finds the kernels of a CUDA library that the user named, and reads what their PTX shows.

use std::collections::BTreeMap;
use std::path::Path;

use registry_audit::finding::first_lines;
use registry_formats::cubin::CubinKernel;
use registry_formats::ptx::follow::{Followed, follow};
use registry_formats::ptx::{self, Param, PtxKernel, Type};
use registry_formats::types::named_types;
use registry_formats::{Error, fatbin};
use registry_model::layout::Place;
use registry_model::names::{NameIndex, Role, Symbol, demangle, qualified_name};
use registry_model::text::printable;
use registry_model::types::CType;

use crate::{Failure, files};

/// A kernel that is to be replaced.
pub struct Original {
    /// What the manifest is to call it.
    pub name: String,
    pub kernel: PtxKernel,
    /// What the first module with it shows.
    pub followed: Followed,
    /// The GPU that its PTX is for; `None` if it has only cubins.
    pub sm: Option<u32>,
}

impl Original {
    /// A cubin has only the places of parameters, so all but what the name calls numbers and
    /// pointers are taken for structs.
    fn of_cubin(kernel: CubinKernel) -> Self {
        let named = named_types(&kernel.name, &kernel.params);
        let mut params = Vec::new();
        for (index, &Place { offset, size }) in kernel.params.iter().enumerate() {
            let ty = match named.get(index).map(|it| &it.ty) {
                Some(CType::Scalar(_) | CType::Char | CType::Pointer { .. }) => Type::Bits,
                _ => Type::Aggregate,
            };
            // The largest alignment that fits leaves the same gap before it as the true one.
            let align = 1 << (offset | size | 16).trailing_zeros();
            params.push(Param {
                offset,
                size,
                align,
                ty,
            });
        }
        let mut followed = Followed::default();
        followed.uses.max_block_size = kernel.max_block_size;
        let name = kernel.name;
        Self {
            name: name.clone(),
            kernel: PtxKernel { name, params },
            followed,
            sm: None,
        }
    }
}

/// The kernel that each of `names` means, each once.
pub fn find(path: &Path, names: &[String]) -> Result<Vec<Original>, Failure> {
    let bytes = files::open(path)?;
    choose(&bytes, names).map_err(|error| Failure::at(path, error))
}

fn choose(bytes: &[u8], names: &[String]) -> Result<Vec<Original>, Error> {
    const LISTING: &str = "`cargo kernels inspect FILE --kernel '*'` lists them";
    if names.is_empty() {
        let fix = format!("name the one that you mean to replace; {LISTING}");
        return Err(Error::new("its kernels are for NVIDIA GPUs", fix));
    }
    let (symbols, mut fitting) = read(bytes, &NameIndex::of(Role::Family, names))?;
    let mut chosen = Vec::new();
    for name in names {
        let shown = printable(name);
        match meant_by(Role::Family, name, &symbols)[..] {
            [symbol] => chosen.extend(fitting.remove(symbol)),
            [] => {
                return Err(Error::new(
                    format_args!("no kernel matches `{shown}`"),
                    LISTING,
                ));
            }
            ref several => {
                let names = Vec::from_iter(several.iter().map(|it| readable(it)));
                let cause = format_args!("`{shown}` means {} kernels", names.len());
                let fix = format!("name one of them:\n{}", first_lines(&names));
                return Err(Error::new(cause, fix));
            }
        }
    }
    for original in &mut chosen {
        original.name = plainest_name(&original.kernel.name, &symbols);
    }
    Ok(chosen)
}

/// All the symbols of the library, and the kernels that `names` fit.
fn read(
    bytes: &[u8],
    names: &NameIndex,
) -> Result<(Vec<String>, BTreeMap<String, Original>), Error> {
    let mut symbols = Vec::new();
    let mut fitting = BTreeMap::new();
    for fatbin in fatbin::scan(bytes)? {
        for entry in fatbin.ptx_entries() {
            let text = entry.decode()?;
            let mut kernels = ptx::kernels(&text).map_err(|error| entry.locate(error))?;
            symbols.extend(kernels.iter().map(|kernel| kernel.name.clone()));
            kernels.retain(|it| !fitting.contains_key(&it.name) && names.any_fits(&it.name));
            for (followed, kernel) in follow(&text, &kernels).into_iter().zip(kernels) {
                let original = Original {
                    name: kernel.name.clone(),
                    kernel,
                    followed,
                    sm: Some(entry.sm),
                };
                fitting.insert(original.name.clone(), original);
            }
        }
        fatbin.read_cubins_unless_ptx(|_, cubin| {
            for kernel in cubin.into_iter().flat_map(|cubin| cubin.kernels) {
                symbols.push(kernel.name.clone());
                if !fitting.contains_key(&kernel.name) && names.any_fits(&kernel.name) {
                    fitting.insert(kernel.name.clone(), Original::of_cubin(kernel));
                }
            }
        });
    }
    Ok((symbols, fitting))
}

fn meant_by<'a>(role: Role, name: &str, symbols: &'a [String]) -> Vec<&'a str> {
    let index = NameIndex::of(role, &[name]);
    let fitting = symbols.iter().filter(|symbol| index.any_fits(symbol));
    let selected = index.select(fitting.map(|symbol| Symbol::demangled(symbol)));
    selected.into_keys().collect()
}

/// A name without parameters also serves releases whose symbols differ, but may mean an overload too.
fn plainest_name(symbol: &str, symbols: &[String]) -> String {
    let mut names = [qualified_name(symbol), demangle(symbol)]
        .into_iter()
        .flatten();
    let name = names.find(|name| meant_by(Role::Kernel, name, symbols) == [symbol]);
    name.unwrap_or_else(|| symbol.to_owned())
}

/// The kernel's signature in C++, or else its symbol.
pub fn readable(symbol: &str) -> String {
    printable(demangle(symbol).as_deref().unwrap_or(symbol)).into_owned()
}
