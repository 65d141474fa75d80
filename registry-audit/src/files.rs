//! Finds and reads the package's files, and remembers what Cargo must watch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use registry_model::{glob, pattern, text};

use crate::finding::{Code, Finding, Findings, Span};
use crate::letter_case::CaseCheck;
use crate::manifest::At;

/// The package's files. Paths are relative to it and use `/`, as in the manifest and the lock.
#[derive(Debug)]
pub struct Files {
    root: PathBuf,
    work_dir: PathBuf,
    dependencies: Dependencies,
    case_check: CaseCheck,
    pub(crate) unsaved: Unsaved,
}

/// Files that are read from memory, by their path. One that is `None` counts as removed.
pub type Unsaved = BTreeMap<String, Option<Arc<[u8]>>>;

/// What the result of an audit depends on.
#[derive(Debug, Default)]
pub struct Dependencies {
    /// The files and folders whose change must run the audit again.
    pub watched: BTreeSet<String>,
    /// The environment variables whose change must run the audit again.
    pub variables: BTreeSet<String>,
    /// The files without which the package cannot be built.
    pub required: BTreeSet<String>,
}

impl Files {
    pub fn new(root: &Path, work_dir: &Path) -> Self {
        Self {
            root: root.to_owned(),
            work_dir: work_dir.to_owned(),
            dependencies: Dependencies::default(),
            case_check: CaseCheck::default(),
            unsaved: Unsaved::new(),
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn is_file(&self, path: &str) -> bool {
        match self.unsaved.get(path) {
            Some(content) => content.is_some(),
            None => self.path(path).is_file(),
        }
    }

    pub fn watch(&mut self, path: &str) {
        self.dependencies.watched.insert(path.to_owned());
    }

    pub fn watch_variable(&mut self, name: &str) {
        self.dependencies.variables.insert(name.to_owned());
    }

    /// Watches for files to appear at `paths`, where Cargo can.
    pub fn watch_for<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        let mut seen = BTreeSet::new();
        for folder in paths.filter_map(Path::parent) {
            let folder = folder.to_string_lossy();
            if seen.insert(folder.to_string()) {
                self.watch_folder(&folder);
            }
        }
    }

    /// Notes that the package cannot be built without this file.
    pub fn require(&mut self, path: &str) {
        self.dependencies.required.insert(path.to_owned());
    }

    pub fn required(&self) -> &BTreeSet<String> {
        &self.dependencies.required
    }

    pub fn into_dependencies(self) -> Dependencies {
        self.dependencies
    }

    pub fn open(&mut self, path: &str) -> io::Result<fs::File> {
        let file = fs::File::open(self.path(path))?;
        self.watch(path);
        Ok(file)
    }

    pub fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = match self.unsaved.get(path) {
            Some(content) => content.as_deref().ok_or(io::ErrorKind::NotFound)?.to_vec(),
            None => fs::read(self.path(path))?,
        };
        self.watch(path);
        Ok(bytes)
    }

    /// The content of a file, or `None` after a finding at `span`.
    pub fn read_or_report(
        &mut self,
        path: &str,
        span: &Span,
        findings: &mut Findings,
    ) -> Option<Vec<u8>> {
        match self.read(path) {
            Ok(bytes) => {
                self.check_case(path, span, findings);
                Some(bytes)
            }
            Err(error) => {
                findings.add(unreadable(path, span, &error));
                None
            }
        }
    }

    pub fn read_text(&mut self, path: &str) -> io::Result<String> {
        text::decode(&self.read(path)?)
    }

    /// The value of an environment variable, unless it is unset or empty.
    pub fn variable(&mut self, name: &str) -> Option<String> {
        self.watch_variable(name);
        let value = env::var_os(name)?.to_string_lossy().into_owned();
        (!value.is_empty()).then_some(value)
    }

    /// The files that `glob` matches, sorted. Cargo watches for those that may appear later.
    pub fn expand(&mut self, glob: &str) -> Vec<String> {
        let glob = glob::normalize(glob);
        let parts: Vec<&str> = glob.split('/').collect();
        let literal_parts = parts
            .iter()
            .take_while(|part| pattern::is_literal(part))
            .count();
        let (folders, rest) = parts.split_at(literal_parts.min(parts.len() - 1));
        let start: String = folders.iter().map(|folder| format!("{folder}/")).collect();

        let mut found = BTreeSet::new();
        self.walk(&start, rest, &mut found);
        if literal_parts < parts.len() {
            let unsaved = self.unsaved.keys().filter(|it| glob::matches(&glob, it));
            found.extend(unsaved.filter(|path| self.is_file(path)).cloned());
        }
        if literal_parts < parts.len() || found.is_empty() {
            self.watch_folder(&start);
        }
        found.into_iter().collect()
    }

    /// Like [`Self::expand`], but it is a finding if nothing matches.
    pub fn expand_required(&mut self, glob: &At<String>, findings: &mut Findings) -> Vec<String> {
        let paths = self.expand(glob);
        if paths.is_empty() {
            let fix = if self.path(glob).is_dir() {
                format!(
                    "it is a folder; name its files, as in `{}/*`",
                    glob.trim_end_matches('/')
                )
            } else {
                "paths start at the package's folder; correct it, or put the file there".into()
            };
            let message = format!("no file matches `{glob}`");
            findings.add(Finding::new(Code::MissingFile, &glob.span, message).fix(fix));
        }
        for path in &paths {
            self.check_case(path, &glob.span, findings);
        }
        paths
    }

    /// A name in the wrong case is reported once. This is for a caller that has dropped its findings.
    pub fn forget_what_was_reported(&mut self) {
        self.case_check = CaseCheck::default();
    }

    /// Reports a path that was found only because this file system ignores case.
    pub fn check_case(&mut self, path: &str, span: &Span, findings: &mut Findings) {
        for finding in self.case_check.findings(&self.root, path, span) {
            findings.add(finding);
        }
    }

    /// `folder` is empty or ends in `/`.
    fn walk(&self, folder: &str, parts: &[&str], found: &mut BTreeSet<String>) {
        let Some((&part, rest)) = parts.split_first() else {
            return;
        };
        if part == "**" {
            self.walk(folder, if rest.is_empty() { &["*"] } else { rest }, found);
        }
        for name in self.names_matching(folder, part) {
            let path = format!("{folder}{name}");
            let on_disk = self.path(&path);
            if part == "**" {
                // A link could lead in a circle.
                if !on_disk.is_symlink() {
                    self.walk(&format!("{path}/"), parts, found);
                }
            } else if !rest.is_empty() {
                self.walk(&format!("{path}/"), rest, found);
            } else if self.is_file(&path) {
                found.insert(path);
            }
        }
    }

    fn names_matching(&self, folder: &str, part: &str) -> Vec<String> {
        if pattern::is_literal(part) {
            return vec![part.to_owned()];
        }
        let mut names = Vec::new();
        for entry in fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            if glob::finds(part, &entry.path()) {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        names
    }

    /// Cargo scans a watched folder whole, and takes a missing one as always changed. So this
    /// watches the nearest that exists, but none that holds the package or the build's output.
    pub fn watch_folder(&mut self, folder: &str) {
        let folder = Path::new(folder);
        let is_inside = folder.is_relative() && !folder.starts_with("..");
        for nearest in folder
            .ancestors()
            .take(if is_inside { usize::MAX } else { 1 })
        {
            let Ok(on_disk) = self.root.join(nearest).canonicalize() else {
                continue;
            };
            if !lies_in(&self.root, &on_disk) && !lies_in(&self.work_dir, &on_disk) {
                self.watch(nearest.to_string_lossy().trim_end_matches('/'));
            }
            return;
        }
    }
}

fn lies_in(path: &Path, canonical_folder: &Path) -> bool {
    path.canonicalize()
        .is_ok_and(|path| path.starts_with(canonical_folder))
}

pub fn unreadable(path: &str, span: &Span, error: &io::Error) -> Finding {
    Finding::new(Code::UnreadableFile, span, format!("cannot read {path}"))
        .found(error.to_string())
        .fix("check that the file is there, whole, and readable")
}

/// `path` as the lock holds it. Of an absolute one, which is this machine's, that is only the name.
pub fn portable(path: &str) -> String {
    match Path::new(path).file_name() {
        Some(name) if Path::new(path).has_root() => name.to_string_lossy().into_owned(),
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn package(paths: &[&str]) -> (tempfile::TempDir, Files) {
        let root = tempfile::tempdir().unwrap();
        for path in paths.iter().map(|path| root.path().join(path)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let files = Files::new(root.path(), &root.path().join("target"));
        (root, files)
    }

    #[test]
    fn globs_find_what_a_shell_would() {
        let all = [
            "a.co",
            "k/._b.co",
            "k/b.co",
            "k/g é/c.co",
            "k/g é/c.txt",
            "k/x/y/d.co",
        ];
        let (_root, mut files) = package(&all);
        for (glob, expected) in [
            ("*.co", &["a.co"][..]),
            ("./k//*.co", &["k/b.co"]),
            (r"k\*\*.co", &["k/g é/c.co"]),
            ("k/**/*.co", &["k/b.co", "k/g é/c.co", "k/x/y/d.co"]),
            ("k/x/**", &["k/x/y/d.co"]),
            ("k/b.co", &["k/b.co"]),
            ("k", &[]),
        ] {
            assert_eq!(files.expand(glob), expected, "{glob}");
            let matched: Vec<_> = all
                .into_iter()
                .filter(|path| glob::matches(glob, path))
                .collect();
            assert_eq!(matched, expected, "{glob}");
        }
    }

    #[test]
    fn build_output_is_not_searched() {
        let (_root, mut files) = package(&["k/a.co", "target/CACHEDIR.TAG", "target/out/a.co"]);
        assert_eq!(files.expand("**/*.co"), ["k/a.co"]);
    }

    #[test]
    fn neither_a_missing_folder_nor_the_package_is_watched() {
        let (_root, mut files) = package(&["a.co", "vendor/README", "k/x/a.co"]);
        for glob in [
            "*.co",
            "absent/*.dll",
            "../*.dll",
            "vendor/3.1/a.dll",
            "k/*/*.co",
        ] {
            files.expand(glob);
        }
        assert_eq!(
            Vec::from_iter(files.into_dependencies().watched),
            ["k", "vendor"]
        );
    }
}
