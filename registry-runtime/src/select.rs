//! Chooses a kernel's code for a device.

use std::fmt;

use registry_model::target::TargetId;
use registry_model::text::closest;

use crate::error::bail;
use crate::module::{Image, NO_HOST_BUILD};
use crate::processor::{Backend, Processor, parse_target};
use crate::{Code, Device, Error, ErrorKind, Function, Kernel, Rejection, Result, Untyped};

impl<K> Kernel<K> {
    /// Loads its embedded code on `device`, unless that has been done.
    ///
    /// Launch functions do this on first use. Calling it up front finds a GPU that has no code,
    /// and takes the cost, at a time of your choosing. Later calls take no lock.
    #[inline]
    pub fn load(&'static self, device: &Device) -> Result<Function<K>> {
        match self.row.loaded.find(|it| it.is_on(device)) {
            Some(resolved) => Ok(Function::new(resolved)),
            None => self
                .untyped()
                .load_first(device)
                .map(|it| Function::new(it.resolved)),
        }
    }

    /// Whether it has code that runs on `device`, embedded or not, outside any variant. For a
    /// family, whether any member has.
    pub fn supports(&'static self, device: &Device) -> bool {
        let destination = Destination::Device(device.processor);
        self.code()
            .iter()
            .any(|code| code.variant().is_none() && destination.fit(code).is_ok())
    }

    /// Starts to choose a family's member, a variant, or code that is not embedded.
    pub fn select(&'static self) -> Selection<'static, K> {
        Selection {
            kernel: self,
            member: None,
            variant: None,
            newer: false,
        }
    }
}

impl Kernel {
    #[cold]
    fn load_first(&'static self, device: &Device) -> Result<Function> {
        let function = self.select().load(device)?;
        self.row
            .loaded
            .find_or_push(|it| it.is_on(device), function.resolved);
        Ok(function)
    }
}

/// A choice among a kernel's code, from [`Kernel::select`].
///
/// Of the objects that run on a device, one for its very processor is preferred to a generic one,
/// and then one that names more of its features. Nothing falls back to a near target, to another
/// member or to another variant.
#[must_use]
pub struct Selection<'a, K: 'static = Untyped> {
    pub(crate) kernel: &'static Kernel<K>,
    member: Option<&'a str>,
    variant: Option<&'a str>,
    pub(crate) newer: bool,
}

impl<'a, K> Selection<'a, K> {
    /// Chooses the member of a family that has this symbol.
    pub fn member(self, symbol: &'a str) -> Self {
        Self {
            member: Some(symbol),
            ..self
        }
    }

    /// Chooses one of the manifest's `variants`. With `None`, the plain `objects` are used.
    pub fn variant(self, name: impl Into<Option<&'a str>>) -> Self {
        Self {
            variant: name.into(),
            ..self
        }
    }

    /// The code for a GPU with this target ID. It needs no device and no HIP.
    pub fn code_for(&self, target: &str) -> Result<&'static Code> {
        self.untyped()
            .best(Destination::Target(parse_target(target)?))
    }

    /// Whether there is code that runs on `device`.
    pub fn supports(&self, device: &Device) -> bool {
        self.untyped()
            .best(Destination::Device(device.processor))
            .is_ok()
    }

    /// Loads the embedded code on `device`, unless that has been done.
    ///
    /// This searches and takes a lock, so keep the result rather than calling it for each launch.
    pub fn load(&self, device: &Device) -> Result<Function<K>> {
        let code = self.untyped().best(Destination::Device(device.processor))?;
        let image = Image::audited(code.object, code.bytes());
        let kernel = self.kernel.untyped();
        device
            .processor
            .load(kernel, &image, code.entry, code.phases)
            .map(Function::new)
    }

    pub(crate) fn untyped(&self) -> Selection<'a> {
        let Self {
            kernel,
            member,
            variant,
            newer,
        } = *self;
        Selection {
            kernel: kernel.untyped(),
            member,
            variant,
            newer,
        }
    }
}

impl Selection<'_> {
    /// The chosen member's code in every variant and for every target.
    pub(crate) fn member_code(&self) -> Result<Vec<&'static Code>> {
        let (kernel, name) = (self.kernel, self.kernel.name());
        if let Some(variant) = self.variant.filter(|it| !kernel.variants().contains(it)) {
            bail!(
                NotFound,
                "`{name}` has no variant `{variant}`; {}",
                choices(variant, kernel.variants())
            );
        }
        let Some(member) = self.member else {
            if kernel.row.family {
                bail!(
                    InvalidArgument,
                    "`{name}` is a family; choose one with `.select().member(symbol)`"
                );
            }
            return Ok(kernel.code().iter().collect());
        };
        let code: Vec<_> = kernel
            .code()
            .iter()
            .filter(|code| code.symbol() == member)
            .collect();
        if code.is_empty() {
            bail!(
                NotFound,
                "`{name}` has no member `{member}`; {}",
                choices(member, kernel.members())
            );
        }
        Ok(code)
    }

    /// How well `code` suits, or why it does not.
    pub(crate) fn fit(&self, code: &Code, destination: Destination) -> Result<Rank, String> {
        match (code.variant(), self.variant) {
            (has, wanted) if has == wanted => destination.fit(code),
            (Some(variant), _) => Err(format!("it belongs to the variant `{variant}`")),
            (None, _) => Err("it belongs to no variant".into()),
        }
    }

    pub(crate) fn best(&self, destination: Destination) -> Result<&'static Code> {
        let mut best = None;
        let mut rejections = Vec::new();
        for code in self.member_code()? {
            match self.fit(code, destination) {
                Ok(rank) if best.is_none_or(|(best, _)| rank > best) => best = Some((rank, code)),
                Ok(_) => {}
                Err(reason) => {
                    rejections.push(Rejection::new(
                        format!("{} ({})", code.path(), code.target()),
                        reason,
                    ));
                }
            }
        }
        best.map(|(_, code)| code)
            .ok_or_else(|| self.no_code(destination, "").with_rejections(rejections))
    }

    pub(crate) fn no_code(&self, destination: Destination, place: &str) -> Error {
        const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
        let error = Error::new(
            ErrorKind::NoCode,
            format!("{self} has no code for {destination}{place}"),
        );
        match (destination, std::env::var(OVERRIDE)) {
            (Destination::Device(processor), Ok(value)) if processor.gpu().is_some() => error.hint(
                format_args!("{OVERRIDE}={value} sets the target that HIP reports"),
            ),
            _ => error,
        }
    }
}

fn choices(wrong: &str, names: Vec<&str>) -> String {
    match closest(wrong, names.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if names.is_empty() => "it has none".into(),
        None if names.len() <= 8 => format!("it has `{}`", names.join("`, `")),
        None => format!("it has {}, such as `{}`", names.len(), names[0]),
    }
}

/// Higher is better.
pub(crate) type Rank = u8;

/// What the code must run on.
#[derive(Clone, Copy)]
pub(crate) enum Destination {
    Device(&'static Processor),
    Target(TargetId),
}

impl Destination {
    fn fit(self, code: &Code) -> Result<Rank, String> {
        match self {
            Self::Device(Processor {
                backend: Backend::Cpu,
                ..
            }) => match code.object.host_build() {
                Some(_) => Ok(0),
                None => Err(NO_HOST_BUILD.into()),
            },
            _ => self.fit_target(code.target().parse().map_err(|error| format!("{error}"))?),
        }
    }

    pub fn fit_target(self, target: TargetId) -> Result<Rank, String> {
        let device = match self {
            Self::Target(device)
            | Self::Device(&Processor {
                target: Some(device),
                ..
            }) => device,
            Self::Device(Processor {
                backend: Backend::Cpu,
                ..
            }) => {
                return Err(NO_HOST_BUILD.into());
            }
            Self::Device(_) => return Err("this release does not know the GPU's target".into()),
        };
        target
            .runs_on(&device)
            .map_err(|mismatch| mismatch.to_string())?;
        Ok(target.rank())
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(processor) => processor.fmt(f),
            Self::Target(target) => target.fmt(f),
        }
    }
}

/// Names the choice, such as ``the variant `fp8` of `enc0` ``.
impl<K> fmt::Display for Selection<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(variant) = self.variant {
            write!(f, "the variant `{variant}` of ")?;
        }
        write!(f, "`{}`", self.member.unwrap_or(self.kernel.name()))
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
