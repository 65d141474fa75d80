//! The flags with which clang compiles a source.

use std::process::Command;

use registry_model::source::Language;

use super::gpu::{Build, TRIPLE, folder_of};
use super::headers;
use super::left_out::Omission;
use super::tool::joined;

impl Build<'_> {
    pub(super) fn target_flags(&self) -> Vec<String> {
        self.target_flags_for(self.task.language)
    }

    fn target_flags_for(&self, language: Language) -> Vec<String> {
        let target = self.task.target;
        let mut flags = match language {
            Language::Hip => vec!["-xhip".to_owned(), format!("--offload-arch={target}")],
            _ => vec![TRIPLE.to_owned(), format!("-mcpu={target}")],
        };
        flags.push(format!("-mcode-object-version={}", self.assumed.version));
        flags.extend(["-fno-crash-diagnostics", "-Qunused-arguments"].map(str::to_owned));
        flags
    }

    /// Clang with all flags but its input and output. The user's come last, and so prevail.
    pub(super) fn clang(&self) -> Command {
        const TYPES: [&str; 3] = ["-g", "-fstandalone-debug", "-ffile-compilation-dir=."];

        let mut clang = Command::new(self.toolchain.clang());
        clang.args(self.target_flags()).arg("-O2");
        match self.device_libraries() {
            Some(folder) => clang.arg(joined("--rocm-device-lib-path=", folder, "")),
            None => clang.arg("-nogpulib"),
        };
        match self.task.language {
            Language::Hip => {
                clang.args([
                    "--offload-device-only",
                    "--no-gpu-bundle-output",
                    "-std=c++17",
                ]);
                // The default unit ID is a hash of the source's absolute path.
                clang
                    .args(["-fhip-emit-relocatable", "-fuse-cuid=none"])
                    .args(TYPES);
                self.add_hip_headers(&mut clang);
            }
            Language::OpenCl => {
                _ = clang
                    .args(["-cl-std=CL2.0", "-cl-kernel-arg-info"])
                    .args(TYPES)
            }
            Language::Ir => {}
            Language::Assembly => _ = clang.arg("-I").arg(folder_of(self.task.source())),
        }
        clang.args(self.task.flags);
        if self.overrules_flags {
            clang.args(self.assumed.flags());
        }
        clang
    }

    /// The command that makes the object. After an omission its input is IR, which is optimised already.
    pub(super) fn last_stage(&self) -> Command {
        if self.omission == Omission::Nothing {
            return self.clang();
        }
        let mut clang = Command::new(self.toolchain.clang());
        clang.args(self.target_flags_for(Language::Ir));
        clang.args(["-O2", "-nogpulib", "-Xclang", "-disable-llvm-passes"]);
        clang.args(self.task.flags).args(self.assumed.flags());
        clang
    }

    fn add_hip_headers(&self, clang: &mut Command) {
        if let Some(folders) = self.toolchain.msvc_headers() {
            clang.env("INCLUDE", folders);
        }
        if let Some(rocm) = self.rocm() {
            clang.arg(joined("--rocm-path=", rocm, ""));
            clang.arg("-idirafter").arg(rocm.join("include"));
            // ROCm's headers before release 7 read these, which newer clangs no longer define.
            let size = self.assumed.wave_size;
            clang.args(["", "__"].map(|end| format!("-D__AMDGCN_WAVEFRONT_SIZE{end}={size}")));
            // `hipcc` defines this, so sources test it before they include anything.
            clang.arg("-D__HIP_PLATFORM_AMD__");
            return;
        }
        let headers = &self.folders.our_headers;
        clang.arg("-nogpuinc");
        clang.args(headers::flags(headers, self.task.headers));
        if self.omission == Omission::MarkedKernelsAndAssembly {
            clang.args(["-include", "kernel_registry/left_out/ptx.h"]);
        }
        clang.arg(joined("-ffile-prefix-map=", headers, "=/kernel-registry"));
        clang.arg(format!(
            "-DKERNEL_REGISTRY_WAVE_SIZE={}",
            self.assumed.wave_size
        ));
        clang.args(
            self.device_libraries()
                .map(|_| "-DKERNEL_REGISTRY_DEVICE_LIBRARIES"),
        );
    }
}
