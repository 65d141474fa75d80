//! The commands that turn a source into a code object.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use registry_formats::code_object::{CodeObject, Demand};

use registry_model::lock::LeftOutKernel;
use registry_model::source::{Headers, Language};
use registry_model::text::decode_lossy;

use super::assumptions::{self, Assumptions};
use super::cache::{self, Made, Products};
use super::files::{self, fingerprint};
use super::flags::Flags;
use super::inputs::Subject;
use super::left_out::{self, Omission};
use super::task::Task;
use super::tool;
use super::{CompileError, Compiled, Toolchain, demands, inputs, remedy};

pub(super) const TRIPLE: &str = "--target=amdgcn-amd-amdhsa";

/// The extension of each intermediate, and the flags that make it.
const INTERMEDIATES: [(&str, &[&str]); 2] = [("s", &["-S"]), ("ll", &["-S", "-emit-llvm"])];

/// The absolute paths of the folders that a job uses.
pub(super) struct Folders {
    pub root: PathBuf,
    pub work: PathBuf,
    pub our_headers: PathBuf,
}

/// The making of one code object.
#[derive(Clone)]
pub(super) struct Build<'a> {
    pub toolchain: &'a Toolchain,
    pub folders: &'a Folders,
    pub task: Task<'a>,
    pub assumed: Assumptions,
    /// Whether `assumed` was learnt from an object, so that the user's flags may say otherwise.
    pub overrules_flags: bool,
    pub ignores_cache: bool,
    pub omission: Omission,
}

impl Build<'_> {
    pub(super) fn run(&self) -> Result<Compiled, CompileError> {
        let Self {
            toolchain,
            folders,
            task,
            ..
        } = self;
        self.require_rocm_if_asked_for()?;
        // The name has the task's fingerprint, as two sources may differ only in folder or flags.
        let stem = Path::new(task.source())
            .file_stem()
            .unwrap_or_default()
            .display();
        let name = format!("{stem}-{}-{}", task.target.processor(), fingerprint(task));
        let entry = folders.work.join("cache").join(&name);
        let command = fingerprint(&(toolchain, format!("{:?}", self.clang())));
        let subject = self.subject();
        let make = || self.make_as_assumed();
        let Products { outputs, inputs } = if self.ignores_cache {
            cache::make_afresh(&subject, make)?
        } else {
            cache::get_or_make(&entry, &subject, &command, make)?
        };

        let mut intermediates = Vec::new();
        for ((extension, _), text) in INTERMEDIATES.iter().zip(outputs.intermediates) {
            let path = folders
                .work
                .join("intermediates")
                .join(format!("{name}.{extension}"));
            files::write(&path, &text)?;
            intermediates.push(path);
        }
        let mut left_out = Vec::new();
        for (symbol, cause) in outputs.left_out {
            let source = task.source().to_owned();
            left_out.push(LeftOutKernel {
                source,
                cause,
                symbol,
            });
        }
        Ok(Compiled {
            source: task.source().to_owned(),
            target: task.target,
            debug: outputs.debug,
            stripped: outputs.stripped,
            inputs,
            warnings: outputs.warnings,
            left_out,
            intermediates,
        })
    }

    pub(super) fn device_libraries(&self) -> Option<&Path> {
        self.toolchain
            .device_libraries_for(self.task.target, self.assumed.version)
    }

    /// The ROCm whose headers are used. They are of no use without the device libraries: even
    /// `threadIdx` calls them.
    pub(super) fn rocm(&self) -> Option<&Path> {
        match self.task.headers {
            Headers::Rocm => self.device_libraries().and(self.toolchain.rocm()),
            Headers::Bundled | Headers::Cuda => None,
        }
    }

    fn require_rocm_if_asked_for(&self) -> Result<(), CompileError> {
        let task = &self.task;
        let is_asked_for = task.language == Language::Hip && task.headers == Headers::Rocm;
        if !is_asked_for || self.rocm().is_some() {
            return Ok(());
        }
        let missing = match self.toolchain.rocm() {
            Some(_) => format!("device libraries for {}", task.target),
            None => "ROCm".to_owned(),
        };
        let message = format!(
            "`{}` has `headers = \"rocm\"`, but found no {missing}",
            task.source()
        );
        Err(CompileError::new(message)
            .with_fix("install ROCm and set ROCM_PATH, or remove `headers`"))
    }

    fn subject(&self) -> Subject<'_> {
        let mut flags = self.task.flags.to_vec();
        if self.task.language == Language::Assembly {
            flags.push(format!("-I{}", folder_of(self.task.source()).display()));
        }
        Subject {
            root: &self.folders.root,
            work: Some(&self.folders.work),
            sources: self.task.sources.clone(),
            flags,
            toolchain_folders: self.toolchain.folders(),
        }
    }

    /// Compiles the source, and again with other libraries and macros if the object is not what they
    /// were chosen for.
    fn make_as_assumed(&self) -> Result<Made, CompileError> {
        let made = self
            .make_all_that_can_be()
            .map_err(|error| remedy::add(error, self))?;
        let chose_something = match self.task.language {
            Language::Hip => true,
            Language::OpenCl | Language::Ir => self.device_libraries().is_some(),
            Language::Assembly => false,
        };
        if !chose_something {
            return Ok(made);
        }
        // It is for the audit to report an object that cannot be read.
        let Ok(object) = CodeObject::parse(&made.outputs.stripped) else {
            return Ok(made);
        };
        let actual = self.assumed.corrected_by(&object);
        if actual == self.assumed {
            self.refuse_what_no_choice_suits(&object, &made)?;
            return Ok(made);
        }
        if self.overrules_flags {
            let message = format!(
                "`{}` gets another code object version or wave size than its libraries are for",
                self.task.source()
            );
            return Err(CompileError::new(message).with_fix(
                "set these only with `code-object-version` and with `-mwavefrontsize64` in `flags`",
            ));
        }
        let corrected = Self {
            assumed: actual,
            overrules_flags: true,
            ..self.clone()
        };
        corrected.make_as_assumed()
    }

    fn refuse_what_no_choice_suits(
        &self,
        object: &CodeObject<'_>,
        made: &Made,
    ) -> Result<(), CompileError> {
        let root = &self.folders.root;
        let source = self.task.source();
        if assumptions::has_two_wave_sizes(object) {
            assumptions::refuse_use_of_the_wave(source, &made.ir)?;
            for file in made.listed.iter().filter(|path| path.is_relative()) {
                let bytes = files::read(&root.join(file))?;
                assumptions::refuse_use_of_the_wave(source, &decode_lossy(&bytes))?;
            }
        }
        // The driver follows `-mcpu` and `--offload-arch` with the libraries, but not this flag.
        let flags = Flags::read(self.task.flags, root)?;
        if object.target.processor() != self.task.target.processor()
            && self.device_libraries().is_some()
            && flags.words.iter().any(|word| word == "-target-cpu")
        {
            let message = format!(
                "`{source}` is compiled for {} with the device libraries of {}",
                object.target, self.task.target
            );
            return Err(CompileError::new(message)
                .with_fix("remove `-target-cpu` from `flags`, and list the GPU in `targets`"));
        }
        Ok(())
    }

    /// Compiles the whole source, or else the kernels that reach nothing which we leave out.
    fn make_all_that_can_be(&self) -> Result<Made, CompileError> {
        self.make().or_else(|error| {
            let omission = Omission::that_avoids(&error, &self.task).ok_or(error)?;
            let partial = Self {
                omission,
                ..self.clone()
            };
            partial.make()
        })
    }

    fn make(&self) -> Result<Made, CompileError> {
        let mut made = Made::default();
        let scratch = files::scratch_in(&self.folders.work)?;
        let scratch = scratch.path();
        let relocatable = scratch.join("object.o");
        let dependencies = scratch.join("object.d");
        let sources = match self.task.language {
            Language::Ir => self.verified_ir(scratch, &mut made)?,
            _ => vec![operand(self.task.source()).into()],
        };

        let mut compile = self.clang();
        if matches!(self.task.language, Language::Hip | Language::OpenCl) {
            // `-MD` would not do: clang 22 ignores it when it compiles only the device side.
            let request = ["-sys-header-deps", "-MT", "object", "-dependency-file"];
            compile.args(request.iter().flat_map(|flag| ["-Xclang", flag]));
            compile.arg("-Xclang").arg(&dependencies);
        }
        let mut last_inputs = sources.clone();
        if self.omission != Omission::Nothing {
            let ir = scratch.join("pruned.ll");
            compile.args(["-S", "-emit-llvm"]).args(&sources);
            made.outputs.warnings += &self.run_tool("compile", compile.arg("-o").arg(&ir))?;
            let pruned = left_out::prune(&String::from_utf8_lossy(&files::read(&ir)?));
            files::write(&ir, pruned.ir.as_bytes())?;
            made.outputs.left_out = pruned.causes;
            (compile, last_inputs) = (self.last_stage(), vec![ir.into()]);
        }
        compile
            .arg("-c")
            .args(&last_inputs)
            .arg("-o")
            .arg(&relocatable);
        made.outputs.warnings += &self.run_tool("compile", &mut compile)?;

        // Debug information can change the code, so both objects come from the one compilation.
        let output = scratch.join("output");
        let mut link = Command::new(self.toolchain.linker());
        link.args(["-shared", "--no-undefined"]);
        link.arg(&relocatable).arg("-o").arg(&output);
        made.outputs.warnings += &self.run_tool("link", &mut link)?;
        made.outputs.debug = files::read(&output)?;
        if let Some(script) = self.note_on_demands(&made.outputs.debug, &sources, scratch)? {
            self.run_tool("link", link.arg("-T").arg(script))?;
            made.outputs.debug = files::read(&output)?;
        }
        self.run_tool("link", link.arg("--strip-debug"))?;
        made.outputs.stripped = files::read(&output)?;

        if self.task.keep_intermediates && self.task.language != Language::Assembly {
            for (_, flags) in INTERMEDIATES {
                let mut emit = self.last_stage();
                emit.args(flags).args(&last_inputs).arg("-o").arg(&output);
                self.run_tool("compile", &mut emit)?;
                made.outputs.intermediates.push(files::read(&output)?);
            }
        }
        if matches!(self.task.language, Language::Hip | Language::OpenCl) {
            made.listed = inputs::from_dependency_file(&dependencies)?;
        }
        made.listed
            .extend(self.device_libraries().map(|folder| folder.join("ocml.bc")));
        Ok(made)
    }

    /// Writes a linker script that adds what the metadata of `object` leaves out, if there is any.
    fn note_on_demands(
        &self,
        object: &[u8],
        sources: &[OsString],
        scratch: &Path,
    ) -> Result<Option<PathBuf>, CompileError> {
        let output = scratch.join("text");
        let text_of = |flags: &[&str]| {
            let mut emit = self.clang();
            emit.args(flags).args(sources).arg("-o").arg(&output);
            self.run_tool("compile", &mut emit)?;
            Ok::<_, CompileError>(decode_lossy(&files::read(&output)?))
        };
        // It is for the audit to report an object that cannot be read.
        let Ok(object) = CodeObject::parse(object) else {
            return Ok(None);
        };
        let mut questions = demands::open_questions(&object);
        match self.task.language {
            Language::Hip if !questions.is_empty() => {
                let source = text_of(&["-E"])?;
                let possible = Demand::ALL.map(|it| demands::may_have(&source, it).then_some(it));
                questions.retain(|question| possible.contains(&Some(question.demand)));
            }
            Language::Hip | Language::Ir => {}
            // OpenCL has neither, and assembly has no IR.
            Language::OpenCl | Language::Assembly => questions.clear(),
        }
        if questions.is_empty() {
            return Ok(None);
        }
        let ir = text_of(&["-S", "-emit-llvm", "-g0"])?;
        let Some(script) = demands::linker_script(&questions, &ir) else {
            return Ok(None);
        };
        let path = scratch.join("demands.ld");
        files::write(&path, script.as_bytes())?;
        Ok(Some(path))
    }

    /// Verifies each IR file by itself, so that an error names it, and returns the arguments with
    /// which clang links them. Their text is added to `made`.
    fn verified_ir(&self, scratch: &Path, made: &mut Made) -> Result<Vec<OsString>, CompileError> {
        let mut arguments: Vec<OsString> = Vec::new();
        for (index, source) in self.task.sources.iter().enumerate() {
            let bitcode = scratch.join(format!("{index}.bc"));
            let mut verify = Command::new(self.toolchain.clang());
            verify
                .args(self.target_flags())
                .args(["-nogpulib", "-fverify-intermediate-code"]);
            verify.args(["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]);
            verify.arg(operand(source)).arg("-o").arg(&bitcode);
            let failure = format!("`{source}` is not valid LLVM IR");
            tool::run(&mut verify, &self.folders.root, &failure)?;

            let printed = scratch.join("printed.ll");
            let mut print = Command::new(self.toolchain.clang());
            print.args(self.target_flags()).arg("-nogpulib");
            print.args(["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-S"]);
            print.arg(&bitcode).arg("-o").arg(&printed);
            tool::run(&mut print, &self.folders.root, &failure)?;
            let text = String::from_utf8_lossy(&files::read(&printed)?).into_owned();
            assumptions::check_processors(&self.task, &text)?;
            made.ir += &text;

            if index > 0 {
                arguments.extend(["-Xclang", "-mlink-bitcode-file", "-Xclang"].map(Into::into));
            }
            arguments.push(bitcode.into());
        }
        Ok(arguments)
    }

    /// Runs the compiler or the linker, and returns its warnings. `verb` is for the error.
    fn run_tool(&self, verb: &str, command: &mut Command) -> Result<String, CompileError> {
        let failure = format!(
            "cannot {verb} `{}` for {}",
            self.task.sources.join("`, `"),
            self.task.target
        );
        tool::run(command, &self.folders.root, &failure)
    }
}

/// The folder of a source, in which the assembler is told to look.
pub(super) fn folder_of(source: &str) -> PathBuf {
    Path::new(".").join(source).with_file_name("")
}

/// A file's name, spelt so that clang cannot take it for an option.
fn operand(source: &str) -> String {
    if source.starts_with(['-', '@']) {
        format!("./{source}")
    } else {
        source.to_owned()
    }
}
