//! Finding and writing files, and remembering what Cargo must watch.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use registry_model::pattern;

/// The package's files. Paths are relative to it and use `/`, as in the manifest and the lock.
#[derive(Debug)]
pub(crate) struct Files {
    root: PathBuf,
    work_dir: PathBuf,
    /// Files and folders whose change must run the audit again.
    pub watched: BTreeSet<String>,
    /// Likewise for environment variables.
    pub variables: BTreeSet<String>,
    /// Files without which the package cannot be built.
    pub required: BTreeSet<String>,
}

impl Files {
    pub fn new(root: &Path, work_dir: &Path) -> Self {
        Self {
            root: root.to_owned(),
            work_dir: work_dir.to_owned(),
            watched: BTreeSet::new(),
            variables: BTreeSet::new(),
            required: BTreeSet::new(),
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn open(&mut self, path: &str) -> io::Result<fs::File> {
        let file = fs::File::open(self.path(path))?;
        self.watched.insert(path.to_owned());
        Ok(file)
    }

    pub fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = fs::read(self.path(path))?;
        self.watched.insert(path.to_owned());
        Ok(bytes)
    }

    /// Reads text as editors save it, with or without a byte-order mark.
    pub fn read_text(&mut self, path: &str) -> io::Result<String> {
        let not_utf8 = |_| io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8 text");
        let text = String::from_utf8(self.read(path)?).map_err(not_utf8)?;
        Ok(text
            .strip_prefix('\u{feff}')
            .map(str::to_owned)
            .unwrap_or(text))
    }

    pub fn variable(&mut self, name: &str) -> Option<String> {
        self.variables.insert(name.to_owned());
        let value = std::env::var_os(name)?.to_string_lossy().into_owned();
        (!value.is_empty()).then_some(value)
    }

    /// The files that `glob` matches, sorted. Those that may appear later are watched for.
    pub fn expand(&mut self, glob: &str) -> Vec<String> {
        let glob = normalize(glob);
        let parts: Vec<&str> = glob.split('/').collect();
        let literal = parts.iter().take_while(|part| !has_wildcard(part)).count();
        let start: String = parts[..literal.min(parts.len() - 1)]
            .iter()
            .flat_map(|p| [*p, "/"])
            .collect();

        let mut found = BTreeSet::new();
        self.walk(&start, &parts[literal.min(parts.len() - 1)..], &mut found);
        if literal < parts.len() || found.is_empty() {
            self.watch_folder(&start);
        }
        found.into_iter().collect()
    }

    /// `folder` is empty or ends in `/`.
    fn walk(&self, folder: &str, parts: &[&str], found: &mut BTreeSet<String>) {
        let Some((&part, rest)) = parts.split_first() else {
            return;
        };
        if part == "**" {
            self.walk(folder, if rest.is_empty() { &["*"] } else { rest }, found);
        }
        let names = match has_wildcard(part) {
            true => self
                .names_in(folder)
                .into_iter()
                .filter(|n| name_matches(part, n))
                .collect(),
            false => vec![part.to_owned()],
        };
        for name in names {
            let path = format!("{folder}{name}");
            let on_disk = self.path(&path);
            // Build output holds copies of the very files that are being looked for.
            if has_wildcard(part) && on_disk.join("CACHEDIR.TAG").exists() {
                continue;
            }
            if part == "**" {
                // A link could lead in a circle.
                if !on_disk.is_symlink() {
                    self.walk(&format!("{path}/"), parts, found);
                }
            } else if !rest.is_empty() {
                self.walk(&format!("{path}/"), rest, found);
            } else if on_disk.is_file() {
                found.insert(path);
            }
        }
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .flatten();
        entries
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect()
    }

    /// Cargo scans a watched folder whole, and takes a missing one as always changed. So this
    /// watches the nearest that exists, but none that holds the package or the build's output.
    fn watch_folder(&mut self, folder: &str) {
        let folder = Path::new(folder);
        let is_inside = folder.is_relative() && !folder.starts_with("..");
        let candidates = folder
            .ancestors()
            .take(if is_inside { usize::MAX } else { 1 });
        let mut existing =
            candidates.filter_map(|c| Some((c, self.root.join(c).canonicalize().ok()?)));
        let Some((nearest, on_disk)) = existing.next() else {
            return;
        };
        let holds = |path: &Path| {
            path.canonicalize()
                .is_ok_and(|path| path.starts_with(&on_disk))
        };
        if !holds(&self.root) && !holds(&self.work_dir) {
            self.watched
                .insert(nearest.to_string_lossy().trim_end_matches('/').to_owned());
        }
    }
}

/// One spelling for a path or glob of the manifest, on every OS.
pub(crate) fn normalize(path: &str) -> String {
    let path = path.replace('\\', "/");
    let parts = path.split('/').enumerate();
    let kept = parts.filter(|&(index, part)| part != "." && (index == 0 || !part.is_empty()));
    kept.map(|(_, part)| part).collect::<Vec<_>>().join("/")
}

/// Whether `glob` would find `path`, if the file were there.
pub fn glob_matches(glob: &str, path: &str) -> bool {
    fn matches(glob: &[&str], path: &[&str]) -> bool {
        match (glob, path) {
            (["**", rest @ ..], [_, ..]) => {
                rest.is_empty() || (0..path.len()).any(|skipped| matches(rest, &path[skipped..]))
            }
            ([part, glob @ ..], [name, path @ ..]) => {
                name_matches(part, name) && matches(glob, path)
            }
            _ => glob.is_empty() && path.is_empty(),
        }
    }
    matches(
        &normalize(glob).split('/').collect::<Vec<_>>(),
        &path.split('/').collect::<Vec<_>>(),
    )
}

fn has_wildcard(part: &str) -> bool {
    part.contains(['*', '?', '['])
}

/// As in a shell, a wildcard leaves out hidden files, such as the `._NAME` that macOS leaves.
fn name_matches(part: &str, name: &str) -> bool {
    pattern::matches(part, name) && (!name.starts_with('.') || part.starts_with('.'))
}

/// Replaces the file at `path`, whole or not at all, and leaves it alone if it is the same.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static WRITES: AtomicU32 = AtomicU32::new(0);

    // Through a link, it is the linked file that is meant.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let name = path.file_name().unwrap_or_default().display();
    let serial = WRITES.fetch_add(1, Ordering::Relaxed);
    let draft = path.with_file_name(format!(".{name}.{}-{serial}.tmp", std::process::id()));
    let write_draft = || {
        let mut file = fs::File::create(&draft)?;
        if let Ok(old) = fs::metadata(path) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    };
    write_draft()
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| {
            let _ = fs::remove_file(&draft);
        })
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
                .filter(|path| glob_matches(glob, path))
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
        assert_eq!(Vec::from_iter(files.watched), ["k", "vendor"]);
    }
}
