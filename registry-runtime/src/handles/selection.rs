//! From a kernel to a loaded function, directly or through a choice among its code.

use std::fmt;
use std::marker::PhantomData;

use crate::loading::{Choice, Destination, LoadedFunction, parse_target};
use crate::{Code, Device, ErrorKind, Function, Kernel, Result, Untyped};

impl<K> Kernel<K> {
    /// Loads its embedded code on `device`, unless that has been done.
    ///
    /// Launch functions do this on first use. Calling it up front finds a GPU that has no code,
    /// and takes the cost, at a time of your choosing. Later calls take no lock.
    ///
    /// # Errors
    ///
    /// As [`Selection::load`]. A family is an error, unless it was found as a replacement.
    #[inline]
    pub fn load(&'static self, device: &Device) -> Result<Function<K>> {
        match self.loaded.find(|it| it.is_on(device.processor)) {
            Some(loaded) => Ok(Function::new(loaded)),
            None => self.untyped().load_first(device).map(Function::new),
        }
    }

    /// Whether it has code that runs on `device`, embedded or not, outside any variant. For a
    /// family, whether any member has; for a replacement, whether its member has.
    pub fn supports(&'static self, device: &Device) -> bool {
        let destination = Destination::Device(device.processor);
        let choice = self.select().choice;
        let chosen = match choice.member {
            Some(symbol) => self.row.code_of(symbol),
            None => self.code(),
        };
        chosen
            .iter()
            .any(|code| choice.check(code, destination).is_ok())
    }

    /// Starts to choose a family's member, a variant, or code that is not embedded.
    pub fn select(&'static self) -> Selection<'static, K> {
        let choice = Choice {
            kernel: self.in_table(),
            member: self.default_member(),
            variant: None,
            allows_newer: false,
        };
        Selection {
            choice,
            signature: PhantomData,
        }
    }
}

impl Kernel {
    #[cold]
    fn load_first(&'static self, device: &Device) -> Result<&'static LoadedFunction> {
        let loaded = self.select().choice.load(device.processor)?;
        self.loaded
            .find_or_push(|it| it.is_on(device.processor), loaded);
        Ok(loaded)
    }
}

/// A choice of a family's member, a variant, or both, from [`Kernel::select`].
///
/// A family is a set of kernels with one signature. A variant is another build of the same kernels.
///
/// Of the objects that run on a device, one for its very processor is preferred to a generic one,
/// and then one that names more of its features. Nothing falls back to a near target, to another
/// member or to another variant.
///
/// ```
/// # use runtime_tests as kernels;
/// let device = registry_runtime::Device::dry_run("gfx90a")?;
/// let function = kernels::COPY.select().member("copy_rows").load(&device)?;
/// assert_eq!(function.symbol(), "copy_rows");
///
/// let tuned = kernels::SAXPY.select().variant("tuned");
/// assert!(!tuned.try_supports(&device)?);
/// assert_eq!(tuned.code_for("gfx1201")?.variant(), Some("tuned"));
/// # Ok::<(), registry_runtime::Error>(())
/// ```
#[must_use]
pub struct Selection<'a, K: 'static = Untyped> {
    pub(super) choice: Choice<'a>,
    signature: PhantomData<fn() -> K>,
}

impl<'a, K> Selection<'a, K> {
    /// Chooses a family's member by its symbol, or by its C++ name, such as `rmsnorm<float, 256>`.
    ///
    /// As for `symbol` in the manifest, a C++ name may leave out its parameters, its template
    /// arguments or leading namespaces, as long as one member is left. A name that fits no member,
    /// or several, is an error of the call that uses this selection.
    pub fn member(mut self, name: &'a str) -> Self {
        self.choice.member = Some(name);
        self
    }

    /// Chooses one of the manifest's `variants`. With `None`, the plain `objects` are used.
    pub fn variant(mut self, name: impl Into<Option<&'a str>>) -> Self {
        self.choice.variant = name.into();
        self
    }

    /// The code for a GPU with this target ID. It needs no device and no HIP.
    ///
    /// # Errors
    ///
    /// Those of [`Self::try_supports`]; [`NoCode`](ErrorKind::NoCode) if no code runs on that GPU;
    /// or [`InvalidArgument`](ErrorKind::InvalidArgument) if `target` is no target ID.
    pub fn code_for(&self, target: &str) -> Result<&'static Code> {
        self.choice.best(Destination::Target(parse_target(target)?))
    }

    /// Whether there is code that runs on `device`. A misspelt member or variant has none:
    /// [`Self::try_supports`] tells the two cases apart.
    pub fn supports(&self, device: &Device) -> bool {
        self.try_supports(device).unwrap_or(false)
    }

    /// Whether there is code that runs on `device`.
    ///
    /// # Errors
    ///
    /// [`NotFound`](ErrorKind::NotFound) if there is no such member or variant, and
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) unless one member of a family is chosen.
    pub fn try_supports(&self, device: &Device) -> Result<bool> {
        match self.choice.best(Destination::Device(device.processor)) {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NoCode => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Loads the embedded code on `device`, unless that has been done.
    ///
    /// This searches and takes a lock, so keep the result rather than calling it for each launch.
    ///
    /// # Errors
    ///
    /// Those of [`Self::try_supports`]; [`NoCode`](ErrorKind::NoCode) if no embedded code runs on
    /// `device`, with a reason for each object; or [`Device`](ErrorKind::Device) if HIP refuses it.
    pub fn load(&self, device: &Device) -> Result<Function<K>> {
        self.choice.load(device.processor).map(Function::new)
    }
}

/// Names the choice, such as ``the variant `fp8` of `enc0` ``.
impl<K> fmt::Display for Selection<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.choice.fmt(f)
    }
}

impl<K> fmt::Debug for Selection<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Selection({self})")
    }
}

impl<K> Clone for Selection<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Selection<'_, K> {}
