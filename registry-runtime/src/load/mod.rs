//! Code that comes from a folder or from bytes at run time. HIP sees none of it unchecked.

mod search;
mod signature;

use std::path::{Component, Path, PathBuf};
use std::{fmt, fs};

use registry_model::text::printable;

use crate::error::bail;
use crate::{Device, Function, Rejection, Result, Selection, Untyped};
use search::Search;

/// What [`Selection::load_folder`] loaded.
#[non_exhaustive]
pub struct Found<K = Untyped> {
    /// The kernel.
    pub function: Function<K>,
    /// The file that it came from.
    pub path: PathBuf,
    /// Whether its digest is pinned in `kernels.lock`, as it must be without
    /// [`Selection::allow_newer`].
    pub pinned: bool,
    /// The other code that was read, and why it was not used.
    pub rejections: Vec<Rejection>,
}

// The derive would ask `Debug` of `K`.
impl<K> fmt::Debug for Found<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Found")
            .field("function", &self.function)
            .field("path", &self.path)
            .field("pinned", &self.pinned)
            .field("rejections", &self.rejections)
            .finish()
    }
}

impl<K> Selection<'_, K> {
    /// Lets [`Self::load_folder`] and [`Self::load_bytes`] take code that `kernels.lock` does not
    /// pin, and prefer it to pinned code for the same target.
    ///
    /// It must have the kernel and its required phases, each with the audited offset, size and
    /// kind of every argument. Its own limits then apply to launches. Launch functions keep
    /// using the embedded code.
    ///
    /// # Safety
    ///
    /// Whoever can write the files can run code in this process. Only layouts are compared, so you
    /// vouch that the arguments still mean the same, and that the code is of the chosen variant.
    pub unsafe fn allow_newer(mut self) -> Self {
        self.newer = true;
        self
    }

    /// Loads the best code for `device` from the code objects, bundles and libraries in `folder`.
    ///
    /// The audited file's own path is tried first: for `kernels/gfx90a/a.hsaco`, `folder` may
    /// stand for the package, `kernels` or `gfx90a`. Unless that settles it, every file directly
    /// in `folder` is read. Each call reads the files again, so keep the result.
    ///
    /// # Errors
    ///
    /// [`NoCode`](crate::ErrorKind::NoCode), with the reason for each file in
    /// [`Error::rejections`](crate::Error::rejections).
    pub fn load_folder(&self, device: &Device, folder: impl AsRef<Path>) -> Result<Found<K>> {
        let folder = folder.as_ref();
        let mut search = Search::new(self.untyped(), device)?;
        let audited = search
            .audited_paths()
            .flat_map(tails)
            .map(|tail| folder.join(tail));
        let mut paths: Vec<_> = audited.filter(|path| path.is_file()).collect();
        paths.sort();
        paths.dedup();
        paths.iter().for_each(|path| read_into(&mut search, path));
        if !search.is_settled() {
            let others = files_in(folder)?
                .into_iter()
                .filter(|path| !paths.contains(path));
            others.for_each(|path| read_into(&mut search, &path));
        }
        search.load(&format!(" in {}", folder.display()))
    }

    /// Loads the best code for `device` from a code object, bundle or library in memory.
    ///
    /// # Errors
    ///
    /// As [`Self::load_folder`].
    pub fn load_bytes(&self, device: &Device, bytes: &[u8]) -> Result<Function<K>> {
        let mut search = Search::new(self.untyped(), device)?;
        search.consider(Path::new("the given bytes"), bytes);
        Ok(search.load("")?.function)
    }
}

/// `c`, `b/c` and `a/b/c` for `../a/b/c`.
fn tails(path: &str) -> Vec<PathBuf> {
    let mut tails: Vec<PathBuf> = Vec::new();
    for component in Path::new(path).components().rev() {
        let Component::Normal(name) = component else {
            break;
        };
        tails.push(
            tails
                .last()
                .map_or_else(|| name.into(), |tail| Path::new(name).join(tail)),
        );
    }
    tails
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing =
        fs::read_dir(folder).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut paths: Vec<PathBuf> = match listing {
        Ok(paths) => paths,
        Err(error) => bail!(
            InvalidFile,
            "cannot list the folder {}: {error}",
            folder.display()
        ),
    };
    paths.retain(|path| !path.is_dir());
    paths.sort();
    Ok(paths)
}

fn read_into(search: &mut Search<'_>, path: &Path) {
    // Reading a pipe or a device might never end.
    let contents = fs::metadata(path).and_then(|metadata| match metadata.is_file() {
        true => fs::read(path),
        false => Err(std::io::Error::other("it is not a regular file")),
    });
    match contents {
        Ok(bytes) => search.consider(path, &bytes),
        Err(error) => search.reject(label(path), error),
    }
}

fn label(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}
