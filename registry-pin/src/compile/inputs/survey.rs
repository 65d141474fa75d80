//! Follows a source's requests for files, through the folders that are searched.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{env, fs};

use registry_model::text::decode_lossy;

use super::of_flags::{self, VARIABLES};
use super::text::{self, Mention, Request, Syntax};
use super::{Inputs, Unpinnable, name_of};
use crate::compile::CompileError;
use crate::compile::flags::Flags;

/// A compilation whose inputs are wanted.
pub struct Subject<'a> {
    pub root: &'a Path,
    /// The folder of the files that we generate, which are no inputs.
    pub work: Option<&'a Path>,
    pub sources: Vec<&'a str>,
    pub flags: Vec<String>,
    /// The folders outside the package that count as the compiler's own.
    pub toolchain_folders: Vec<PathBuf>,
}

impl Subject<'_> {
    /// The inputs that the compiler may come to read, as far as the text tells before it has run.
    pub fn expected_inputs(&self) -> Result<Inputs, CompileError> {
        Survey::new(self, true).run(&[], "")
    }

    /// The inputs of a compiler that said that it read `listed`. `ir` is the text of IR sources.
    pub fn inputs(&self, listed: &[PathBuf], ir: &str) -> Result<Inputs, CompileError> {
        Survey::new(self, false).run(listed, ir)
    }
}

struct Survey<'a> {
    subject: &'a Subject<'a>,
    /// Whether each header that could be meant counts as read.
    is_forecast: bool,
    inputs: Inputs,
    /// The folders that flags and variables add to the search.
    folders: Vec<PathBuf>,
    /// The files whose text is still to be looked through.
    pending: VecDeque<(PathBuf, Syntax)>,
    seen: BTreeSet<(PathBuf, Syntax)>,
    /// The names by which headers are included.
    names: BTreeSet<PathBuf>,
    /// The folders of the files that include a header by a macro.
    folders_with_macro_includes: BTreeSet<PathBuf>,
    /// The files that the package names by an absolute path, and that are not its own.
    outside: BTreeSet<PathBuf>,
}

impl<'a> Survey<'a> {
    fn new(subject: &'a Subject<'a>, is_forecast: bool) -> Self {
        Self {
            subject,
            is_forecast,
            inputs: Inputs::default(),
            folders: Vec::new(),
            pending: VecDeque::new(),
            seen: BTreeSet::new(),
            names: BTreeSet::new(),
            folders_with_macro_includes: BTreeSet::new(),
            outside: BTreeSet::new(),
        }
    }

    fn run(mut self, listed: &[PathBuf], ir: &str) -> Result<Inputs, CompileError> {
        for source in &self.subject.sources {
            self.add_named(source.as_ref(), syntax_of(source.as_ref()));
        }
        let mut headers = Vec::new();
        for path in listed {
            let name = self.name_of(path);
            self.add(&name, syntax_of(&name));
            headers.push(name);
        }
        self.follow_flags()?;
        self.follow_variables(listed);
        let first_source = self.subject.sources.first().copied().unwrap_or_default();
        self.look_through(first_source.as_ref(), ir, Syntax::Assembly);
        self.look_through_pending();
        self.follow_the_machine_s_headers(&headers);
        self.follow_macro_includes(&headers);
        self.look_through_pending();
        self.refuse_outside_files();
        self.refuse_backslashes()?;

        let Inputs {
            read, passed_over, ..
        } = &mut self.inputs;
        passed_over.retain(|path| !read.contains(path));
        Ok(self.inputs)
    }

    fn is_generated(&self, path: &Path) -> bool {
        self.subject.work.is_some_and(|work| path.starts_with(work))
    }

    fn name_of(&self, path: &Path) -> PathBuf {
        if self.is_generated(path) {
            return path.to_owned();
        }
        name_of(path, self.subject.root)
    }

    /// Notes that a file is read. It has no syntax if it is not text.
    fn add(&mut self, name: &Path, syntax: Option<Syntax>) {
        if self.is_generated(name) {
            return;
        }
        self.inputs.read.insert(name.to_owned());
        match syntax {
            None => _ = self.inputs.binary.insert(name.to_owned()),
            Some(Syntax::C) if name.is_absolute() && !self.outside.contains(name) => {}
            Some(syntax) => {
                if self.seen.insert((name.to_owned(), syntax)) {
                    self.pending.push_back((name.to_owned(), syntax));
                }
            }
        }
    }

    /// Like [`Self::add`], for a file that is read because the package names it.
    fn add_named(&mut self, path: &Path, syntax: Option<Syntax>) {
        let name = self.name_of(path);
        if name.is_absolute() && !self.is_of_the_toolchain(&name) {
            self.outside.insert(name.clone());
        }
        self.add(&name, syntax);
    }

    fn is_of_the_toolchain(&self, name: &Path) -> bool {
        let folders = &self.subject.toolchain_folders;
        self.is_generated(name) || folders.iter().any(|folder| name.starts_with(folder))
    }

    fn follow_flags(&mut self) -> Result<(), CompileError> {
        let root = self.subject.root;
        let flags = Flags::read(&self.subject.flags, root)?;
        let words = flags.spelt_out();
        let named = of_flags::named(&words, root, &mut self.inputs);
        for folder in &named.folders {
            self.folders.push(self.name_of(folder));
        }
        for file in &flags.files {
            self.add_named(file, Some(Syntax::Assembly));
        }
        for file in &named.files {
            self.add_named(file, None);
        }
        for name in &named.included {
            self.search_for_header(Request::Include, name.as_ref(), Some("".as_ref()));
            // Clang takes a precompiled header in place of the text, if there is one beside it.
            for extension in ["pch", "gch"] {
                let precompiled = self.name_of(format!("{name}.{extension}").as_ref());
                if root.join(&precompiled).exists() {
                    let cause = format!("{} stands in for {name}", precompiled.display());
                    self.inputs.refuse(cause, "remove the precompiled header");
                } else {
                    self.inputs.absent.insert(precompiled);
                }
            }
        }
        // A macro that a flag defines may ask for a file, or be the whole path of one.
        let text = words.join("\n");
        self.look_through("flags".as_ref(), &text.replace('=', " "), Syntax::C);
        for path in self.inputs.read.clone() {
            if path.is_absolute() && text.contains(&*path.to_string_lossy()) {
                self.add_named(&path, Some(Syntax::C));
            }
        }
        Ok(())
    }

    fn follow_variables(&mut self, listed: &[PathBuf]) {
        let [of_folders @ .., of_flags] = VARIABLES;
        if env::var_os(of_flags).is_some_and(|value| !value.is_empty()) {
            let cause = format!("{of_flags} changes the compiler's flags");
            self.inputs
                .refuse(cause, "unset it, and put the flags in `flags`");
        }
        let folders_of_flags = self.folders.clone();
        for variable in of_folders {
            let Some(value) = env::var_os(variable).filter(|value| !value.is_empty()) else {
                continue;
            };
            for folder in env::split_paths(&value) {
                let folder = self.name_of(&folder);
                if folders_of_flags.contains(&folder) || self.is_of_the_toolchain(&folder) {
                    continue;
                }
                if listed.iter().any(|path| self.is_header_in(path, &folder)) {
                    self.inputs.unpinnable.insert(Unpinnable {
                        cause: format!("{variable} adds a folder from which a header is read"),
                        fix: "unset it, and name a folder of the package with `-I` in `flags`"
                            .into(),
                        is_tracked: true,
                    });
                }
                self.folders.push(folder);
            }
        }
    }

    fn is_header_in(&self, path: &Path, folder: &Path) -> bool {
        let name = self.name_of(path);
        let is_a_source = self
            .subject
            .sources
            .iter()
            .any(|source| name == Path::new(source));
        !is_a_source && name.is_absolute() == folder.is_absolute() && name.starts_with(folder)
    }

    fn look_through_pending(&mut self) {
        while let Some((file, syntax)) = self.pending.pop_front() {
            if !self.inputs.binary.contains(&file) {
                let text = self.text_of(&file);
                self.look_through(&file, &text, syntax);
            }
        }
    }

    /// It is for the compiler to report a file that cannot be read.
    fn text_of(&self, file: &Path) -> String {
        let bytes = fs::read(self.subject.root.join(file)).unwrap_or_default();
        decode_lossy(&bytes)
    }

    fn look_through(&mut self, file: &Path, text: &str, syntax: Syntax) {
        let code = text::without_comments(text, syntax);
        let folder = file.parent().unwrap_or(file);
        if syntax == Syntax::C {
            if let Some(name) = text::clock_macro(&code) {
                let cause = format!("{} uses `{name}`", file.display());
                self.inputs
                    .refuse(cause, "remove it, or give the value with `-D` in `flags`");
            }
            for mention in text::for_the_preprocessor(&code) {
                match (mention.name, mention.request) {
                    (Some(name), request) => {
                        let beside = mention.looks_beside.then_some(folder);
                        self.search_for_header(request, name.as_ref(), beside);
                    }
                    (None, Request::Include) => {
                        self.folders_with_macro_includes.insert(folder.to_owned());
                    }
                    (None, _) => self.refuse_unknown_name(file, &mention),
                }
            }
        }
        for mention in text::for_the_assembler(&text::unescaped(&code)) {
            let is_text = mention.request == Request::AssemblerText;
            let name = mention.name.unwrap_or_default();
            let found = self.search(name.as_ref(), Some("".as_ref()));
            if found.is_empty() {
                self.refuse_unknown_name(file, &mention);
            }
            for path in found {
                self.add_named(&path, is_text.then_some(Syntax::Assembly));
            }
        }
    }

    fn refuse_unknown_name(&mut self, file: &Path, mention: &Mention<'_>) {
        let cause = format!(
            "it cannot be told which file `{}` means in {}",
            mention.keyword,
            file.display()
        );
        self.inputs
            .refuse(cause, "write the file's name there in full, with no macro");
    }

    /// The files that `name` could mean. The places that have none are noted as absent.
    fn search(&mut self, name: &Path, first_folder: Option<&Path>) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let mut candidates = Vec::from_iter(first_folder.map(|folder| folder.join(name)));
        if name.is_absolute() {
            candidates = vec![name.to_owned()];
        } else if !candidates.iter().any(|path| self.is_file(path)) {
            candidates.extend(self.folders.iter().map(|folder| folder.join(name)));
        }
        for path in candidates {
            let path = self.name_of(&path);
            if self.is_of_the_toolchain(&path) && !self.is_file(&path) {
                continue;
            }
            if self.is_file(&path) {
                found.push(path);
            } else {
                self.inputs.absent.insert(path);
            }
        }
        found
    }

    fn is_file(&self, path: &Path) -> bool {
        self.subject.root.join(path).is_file()
    }

    fn search_for_header(&mut self, request: Request, name: &Path, beside: Option<&Path>) {
        self.names.insert(name.to_owned());
        for path in self.search(name, beside) {
            if !self.is_forecast && !self.inputs.read.contains(&path) {
                self.inputs.passed_over.insert(path);
            } else if request == Request::Embed {
                self.add_named(&path, None);
            } else {
                self.add_named(&path, Some(Syntax::C));
            }
        }
    }

    /// The folders of `-I` are searched first also for what the compiler's own headers include.
    fn follow_the_machine_s_headers(&mut self, headers: &[PathBuf]) {
        let can_be_hidden = self
            .folders
            .iter()
            .any(|folder| !self.is_of_the_toolchain(folder));
        if !can_be_hidden && self.folders_with_macro_includes.is_empty() {
            return;
        }
        let file_names: BTreeSet<_> = headers.iter().map(|path| path.file_name()).collect();
        for header in headers.iter().filter(|path| path.is_absolute()) {
            // These are megabytes, so their comments are left in.
            for mention in text::for_the_preprocessor(&self.text_of(header)) {
                let Some(name) = mention.name.map(Path::new) else {
                    continue;
                };
                let is_beside = mention.looks_beside && header.with_file_name(name).is_file();
                let matters =
                    mention.request == Request::Probe || file_names.contains(&name.file_name());
                if matters && !is_beside {
                    self.search_for_header(mention.request, name, None);
                }
            }
        }
    }

    /// A macro may have given any name by which one of the `headers` can be found.
    fn follow_macro_includes(&mut self, headers: &[PathBuf]) {
        let includers = self.folders_with_macro_includes.clone();
        if includers.is_empty() {
            return;
        }
        let mut names = self.names.clone();
        for header in headers {
            let is_explained = self.names.iter().any(|name| header.ends_with(name));
            if header.is_absolute() && !is_explained {
                names.extend(header.file_name().map(PathBuf::from));
            }
            for folder in &self.folders {
                names.extend(header.strip_prefix(folder).ok().map(Path::to_owned));
            }
        }
        for name in &names {
            self.search_for_header(Request::Include, name, None);
            for folder in &includers {
                self.search_for_header(Request::Include, name, Some(folder));
            }
        }
    }

    /// Clang lists a `\` in a file's name as a `/`, so that file could not be watched or pinned.
    fn refuse_backslashes(&self) -> Result<(), CompileError> {
        for path in self.inputs.read.iter().filter(|path| path.is_relative()) {
            if cfg!(unix) && path.to_string_lossy().contains('\\') {
                let message = format!("`{}` has a `\\` in its name", path.display());
                return Err(CompileError::new(message).with_fix(
                    "rename it: clang, the lock and Windows all take that for a folder's end",
                ));
            }
        }
        Ok(())
    }

    fn refuse_outside_files(&mut self) {
        for path in &self.outside {
            self.inputs.unpinnable.insert(Unpinnable {
                cause: format!("{} lies outside the package", path.display()),
                fix: "move it into the package, and name it by a relative path".into(),
                is_tracked: true,
            });
        }
    }
}

/// The syntax of a source or a header, or `None` for bitcode.
fn syntax_of(path: &Path) -> Option<Syntax> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("bc") => None,
        Some("s" | "ll") => Some(Syntax::Assembly),
        _ => Some(Syntax::C),
    }
}
