//! What a CUDA translation layer needs to run a native AMD kernel in place of a vendor's own.
//!
//! The layer calls [`Replacer::find`] when a library asks for a kernel of one of its modules, and
//! [`Replacer::launch`] when it launches it. The kernel here is a stand-in with the layout of one of
//! nvJPEG's; it decodes no JPEG.

use std::ffi::c_void;
use std::path::PathBuf;

use registry_runtime::{Device, Function, Launch, Result, Stream};

/// The replacements that `Cargo.toml` declares.
pub mod kernels {
    registry_runtime::kernel_registry!();
}

/// Finds native code for one GPU.
pub struct Replacer {
    device: Device,
    variant: Option<String>,
    drop_in_folder: Option<PathBuf>,
}

impl Replacer {
    /// Uses the embedded code of `variant`, or the plain code.
    pub fn new(device: Device, variant: Option<String>) -> Self {
        Self {
            device,
            variant,
            drop_in_folder: None,
        }
    }

    /// Uses the objects in `folder` instead, which may be newer than this program.
    ///
    /// # Safety
    ///
    /// Their argument layout is checked. That they do the original's job is the user's promise.
    pub unsafe fn with_drop_ins(self, folder: PathBuf) -> Self {
        Self {
            drop_in_folder: Some(folder),
            ..self
        }
    }

    /// The replacement for the kernel `name` of `module`, a fatbin or PTX text, if there is one.
    pub fn find(&self, module: &[u8], name: &str) -> Result<Option<Function>> {
        let Some(kernel) = kernels::REGISTRY.find_replacement(name, module) else {
            return Ok(None);
        };
        let selection = kernel.select().variant(self.variant.as_deref());
        let Some(folder) = &self.drop_in_folder else {
            return selection.load(&self.device).map(Some);
        };
        // SAFETY: promised to `with_drop_ins`.
        let found = unsafe { selection.allow_newer() }.load_folder(&self.device, folder)?;
        for rejection in &found.rejections {
            eprintln!("not used: {rejection}");
        }
        Ok(Some(found.function))
    }

    /// Does what `cuLaunchKernel` was asked to: runs the preparation, the kernel with the caller's
    /// geometry, and then each later phase that the object has.
    ///
    /// # Safety
    ///
    /// `stream` is null or a live `hipStream_t` of the device, and `args` are right for the
    /// original kernel.
    pub unsafe fn launch(
        &self,
        function: Function,
        geometry: Launch,
        stream: *mut c_void,
        args: *const *mut c_void,
    ) -> Result<()> {
        // SAFETY: the caller's stream outlives this call.
        let stream = unsafe { Stream::from_raw(&self.device, stream) };
        let geometry_of = |phase: &str| -> Result<Launch> {
            let blocks: u32 = function.read_global(&stream, &format!("{phase}_blocks"))?;
            let threads: u32 = function.read_global(&stream, &format!("{phase}_threads"))?;
            Ok(Launch::new([blocks], [threads]))
        };

        let mut phases = vec![
            (function.phase("{}_prep")?, geometry_of("prep")?),
            (function, geometry),
        ];
        for name in (1..=8).map(|number| format!("post{number}")) {
            if let Some(phase) = function.optional_phase(&format!("{{}}_{name}")) {
                phases.push((phase, geometry_of(&name)?));
            }
        }
        for (phase, geometry) in phases {
            // SAFETY: every phase has the original's layout, and does the original's job.
            unsafe { phase.launch_pointers(&stream, geometry, args)? };
        }
        Ok(())
    }
}
