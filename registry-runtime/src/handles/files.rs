//! Loads a selection from a folder or from bytes at run time.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::loading::files;
use crate::{Device, Function, Rejection, Result, Selection, Untyped};

/// What [`Selection::load_folder`] loaded.
#[non_exhaustive]
pub struct Found<K = Untyped> {
    /// The kernel, ready to launch.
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
    /// kind of every argument, and no defect that the audit would refuse and the kernel's `allow`
    /// does not waive. Its own limits then apply to launches. Launch functions keep using the
    /// embedded code.
    ///
    /// # Safety
    ///
    /// Whoever can write the files can run code in this process. Only layouts are compared, so you
    /// vouch that the arguments still mean the same, and that the code is of the chosen variant.
    pub unsafe fn allow_newer(mut self) -> Self {
        self.choice.allows_newer = true;
        self
    }

    /// Loads the best code for `device` from the code objects, bundles and libraries in `folder`.
    ///
    /// The audited file's own path is tried first: for `kernels/gfx90a/a.hsaco`, `folder` may
    /// stand for the package, `kernels` or `gfx90a`. Unless that settles it, the files directly
    /// in `folder` are tried. One of over 1 MiB is read only if it is still needed, and starts as a
    /// bundle, a library, or a code object that could be the one. Each call reads the files again, so keep the result.
    ///
    /// # Errors
    ///
    /// [`NoCode`](crate::ErrorKind::NoCode), with the reason for each file in
    /// [`Error::rejections`](crate::Error::rejections).
    pub fn load_folder(&self, device: &Device, folder: impl AsRef<Path>) -> Result<Found<K>> {
        let winner = files::load_folder(self.choice, device.processor, folder.as_ref())?;
        Ok(Found {
            function: Function::new(winner.function),
            path: winner.path,
            pinned: winner.pinned,
            rejections: winner.rejections,
        })
    }

    /// Loads the best code for `device` from a code object, bundle or library in memory.
    ///
    /// # Errors
    ///
    /// As [`Self::load_folder`].
    pub fn load_bytes(&self, device: &Device, bytes: &[u8]) -> Result<Function<K>> {
        let winner = files::load_bytes(self.choice, device.processor, bytes)?;
        Ok(Function::new(winner.function))
    }
}
