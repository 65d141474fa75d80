//! Changes to several files, of which all stand or none, however the command ends.
//!
//! The new contents, a backup of each old file and a journal first go into a hidden folder. Then the
//! files are renamed into place. The last rename decides: until then the journal is undone, when the
//! [`Transaction`] is dropped or, if the process was killed, when the next one begins.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, thread};

use registry_model::digest::Sha256;
use registry_pin::catalog::file::Contents;
use registry_pin::compile::write_atomically;
use serde::{Deserialize, Serialize};

use crate::{Failure, output};

/// How the name of the hidden folder starts. It lies in the root, as a rename cannot leave its disk.
const FOLDER_PREFIX: &str = ".cargo-kernels-undo-";
const JOURNAL: &str = "journal.json";
/// It is locked for as long as its process lives.
const OWNER: &str = "owner";
/// It is there until the changes stand. The last file's content takes its place, so that one rename
/// both finishes the changes and says so.
const UNFINISHED: &str = "unfinished";

/// The cause and the fix, for a file that is no longer as the command read it.
pub const CHANGED_MEANWHILE: &str =
    "was changed while the command ran, so nothing was written; run the command again";

/// Changes to files below one root. Their paths are relative to it.
pub struct Transaction {
    root: PathBuf,
    /// The steps that have not been taken, each with the file's new content.
    planned: Vec<(Step, Option<Arc<[u8]>>)>,
    journal: Journal,
    /// The hidden folder and its locked [`OWNER`], once there is something to write.
    folder: Option<(PathBuf, File)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Journal {
    steps: Vec<Step>,
    /// The folders that are made for the steps.
    folders: BTreeSet<PathBuf>,
}

/// The change of one file. `None` stands for no file.
#[derive(Clone, Serialize, Deserialize)]
struct Step {
    path: String,
    old: Option<Sha256>,
    new: Option<Sha256>,
}

impl Transaction {
    /// First clears up after any command that was killed while it changed `root`.
    pub fn begin(root: &Path) -> Result<Self, Failure> {
        for entry in fs::read_dir(root).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let folder = entry.path();
            if name.to_string_lossy().starts_with(FOLDER_PREFIX) && is_abandoned(&folder) {
                if folder.join(UNFINISHED).exists() && folder.join(JOURNAL).exists() {
                    output::warning("undoing the changes of a command that was stopped");
                }
                clear_up(root, &folder, None)?;
            }
        }
        Ok(Self {
            root: root.to_owned(),
            planned: Vec::new(),
            journal: Journal::default(),
            folder: None,
        })
    }

    /// Plans to write the file, or with `None` to remove it. Returns whether that is a change. If
    /// the file has other content, `may_lose` must say that this can go, or the error is `refusal`.
    pub fn put(
        &mut self,
        path: &str,
        new: Option<Arc<[u8]>>,
        may_lose: impl FnOnce(&[u8]) -> bool,
        refusal: &str,
    ) -> Result<bool, Failure> {
        let on_disk = self.root.join(path);
        let old = read(&on_disk)?;
        if old.as_deref() == new.as_deref() {
            return Ok(false);
        }
        refuse_links(&self.root, path)?;
        if old.as_deref().is_some_and(|old| !may_lose(old)) {
            return Err(Failure::at(&on_disk, refusal));
        }
        let step = Step {
            path: path.to_owned(),
            old: old.as_deref().map(Sha256::of),
            new: new.as_deref().map(Sha256::of),
        };
        self.planned.push((step, new));
        Ok(true)
    }

    /// Like [`put`](Self::put), for a file that must not take the place of another.
    pub fn create(&mut self, path: &str, new: &[u8], refusal: &str) -> Result<bool, Failure> {
        self.put(path, Some(new.into()), |_| false, refusal)
    }

    /// The content that each planned file is to have.
    pub fn planned(&self) -> BTreeMap<String, Option<Arc<[u8]>>> {
        let files = self.planned.iter();
        files
            .map(|(step, new)| (step.path.clone(), new.clone()))
            .collect()
    }

    /// Takes the planned steps now, for a compiler to see. They are undone unless a commit follows.
    pub fn apply_for_now(&mut self) -> Result<(), Failure> {
        self.apply(None)
    }

    /// Takes the planned steps, and lets all stand. No file but the last may be the user's own work.
    pub fn commit(mut self) -> Result<(), Failure> {
        let count = self.journal.steps.len() + self.planned.len();
        self.apply(count.checked_sub(1))?;
        match &self.folder {
            Some((folder, _)) if folder.join(UNFINISHED).exists() => {
                remove(&folder.join(UNFINISHED))
            }
            _ => Ok(()),
        }
    }

    /// `deciding` is the number of the step with which the changes stand.
    fn apply(&mut self, deciding: Option<usize>) -> Result<(), Failure> {
        if self.planned.is_empty() {
            return Ok(());
        }
        let folder = self.hidden_folder()?;
        let draft_of = |number| match deciding == Some(number) {
            true => folder.join(UNFINISHED),
            false => draft(&folder, number),
        };
        let first = self.journal.steps.len();
        let mut staged = Vec::new();
        for (number, (step, new)) in (first..).zip(std::mem::take(&mut self.planned)) {
            let on_disk = self.root.join(&step.path);
            let old = step.check(&self.root)?;
            for (path, content) in [
                (backup(&folder, number), old.as_deref()),
                (draft_of(number), new.as_deref()),
            ] {
                if let Some(content) = content {
                    fs::write(&path, content).map_err(unwritable(&on_disk))?;
                    staged.push((path, on_disk.clone()));
                }
            }
            let folders = folders_of(&step.path);
            let missing = folders.filter(|folder| !self.root.join(folder).exists());
            self.journal.folders.extend(missing.map(Path::to_owned));
            self.journal.steps.push(step);
        }
        finish_all(&staged)?;
        let journal = serde_json::to_vec(&self.journal).expect("its paths came from strings");
        write_atomically(&folder.join(JOURNAL), &journal).map_err(unwritable(&folder))?;

        for (number, step) in self.journal.steps.iter().enumerate().skip(first) {
            let on_disk = self.root.join(&step.path);
            fs::create_dir_all(on_disk.parent().unwrap_or(&self.root))
                .map_err(unwritable(&on_disk))?;
            // As late as can be, since an editor may save the file at any time.
            step.check(&self.root)?;
            match step.new {
                Some(_) => fs::rename(draft_of(number), &on_disk).map_err(unwritable(&on_disk))?,
                None => remove(&on_disk)?,
            }
        }
        Ok(())
    }

    fn hidden_folder(&mut self) -> Result<PathBuf, Failure> {
        if let Some((folder, _)) = &self.folder {
            return Ok(folder.clone());
        }
        let made = make_hidden_folder(&self.root).map_err(unwritable(&self.root))?;
        Ok(self.folder.insert(made).0.clone())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some((folder, owner)) = self.folder.take()
            && let Err(failure) = clear_up(&self.root, &folder, Some(owner))
        {
            output::warning(format_args!("{failure}; the next command will clear up"));
        }
    }
}

impl Step {
    /// The file's content, which must still be the old one.
    fn check(&self, root: &Path) -> Result<Option<Contents>, Failure> {
        refuse_links(root, &self.path)?;
        let on_disk = root.join(&self.path);
        let now = read(&on_disk)?;
        if now.as_deref().map(Sha256::of) != self.old {
            return Err(Failure::at(&on_disk, CHANGED_MEANWHILE));
        }
        Ok(now)
    }

    /// Puts the old file back, unless something else has changed the file since.
    fn undo(&self, root: &Path, backup: &Path) -> Result<(), Failure> {
        let on_disk = root.join(&self.path);
        let now = read(&on_disk)?.as_deref().map(Sha256::of);
        if now != self.new || refuse_links(root, &self.path).is_err() {
            return Ok(());
        }
        match self.old {
            // The step has been undone before.
            Some(_) if !backup.exists() => Ok(()),
            Some(_) => write_back(backup, &on_disk).map_err(unwritable(&on_disk)),
            None => remove(&on_disk),
        }
    }
}

fn make_hidden_folder(root: &Path) -> io::Result<(PathBuf, File)> {
    fs::create_dir_all(root)?;
    let folder = tempfile::TempDir::with_prefix_in(FOLDER_PREFIX, root)?;
    let owner = File::create(folder.path().join(OWNER))?;
    owner.lock()?;
    File::create(folder.path().join(UNFINISHED))?;
    Ok((folder.keep(), owner))
}

fn is_abandoned(folder: &Path) -> bool {
    let is_owned = File::open(folder.join(OWNER)).is_ok_and(|it| it.try_lock().is_err());
    folder.is_dir() && !folder.is_symlink() && !is_owned
}

/// Undoes the journal in `folder` if it is unfinished, and removes that folder. If this is
/// interrupted, it can be done again.
fn clear_up(root: &Path, folder: &Path, owner: Option<File>) -> Result<(), Failure> {
    let path = folder.join(JOURNAL);
    if let Some(text) = read(&path)? {
        let journal: Journal = serde_json::from_slice(&text).map_err(|error| {
            let fix = "see that the files around its folder are right, and remove that folder";
            Failure::at(&path, format_args!("is damaged: {error}; {fix}"))
        })?;
        let mut emptied = BTreeSet::new();
        if folder.join(UNFINISHED).exists() {
            for (number, step) in journal.steps.iter().enumerate().rev() {
                if !draft(folder, number).exists() {
                    step.undo(root, &backup(folder, number))?;
                }
            }
            emptied.extend(journal.folders.iter().map(PathBuf::as_path));
        } else {
            let removals = journal.steps.iter().filter(|step| step.new.is_none());
            emptied.extend(removals.flat_map(|step| folders_of(&step.path)));
        }
        for emptied in emptied.iter().rev() {
            // This fails for a folder that still holds something.
            _ = fs::remove_dir(root.join(emptied));
        }
        remove(&path)?;
    }
    // Windows may keep a folder while a file of it is open.
    drop(owner);
    match fs::remove_dir_all(folder) {
        // Another command has been quicker.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.map_err(unwritable(folder)),
    }
}

fn draft(folder: &Path, step: usize) -> PathBuf {
    folder.join(format!("{step}.new"))
}

fn backup(folder: &Path, step: usize) -> PathBuf {
    folder.join(format!("{step}.old"))
}

/// The folders between the root and `path`.
fn folders_of(path: &str) -> impl Iterator<Item = &Path> {
    let folders = Path::new(path).ancestors().skip(1);
    folders.take_while(|folder| folder.file_name().is_some())
}

/// What a link leads to is not ours to change, and neither is the link.
fn refuse_links(root: &Path, path: &str) -> Result<(), Failure> {
    let paths = folders_of(path).chain([Path::new(path)]);
    match paths.map(|it| root.join(it)).find(|it| it.is_symlink()) {
        Some(link) => Err(Failure::at(
            &link,
            "is a link, and nothing is written through one; remove it, or put a copy in its place",
        )),
        None => Ok(()),
    }
}

/// The content of a file; `None` if there is none.
pub fn read(path: &Path) -> Result<Option<Contents>, Failure> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match Contents::open(path) {
        Ok(content) => Ok(Some(content)),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => Err(Failure::at(
            path,
            format_args!("cannot be written over: {error}; move it out of the way"),
        )),
    }
}

/// Finishes each staged file like the file that it is paired with.
///
/// A wait for the disk takes milliseconds, and many waits at once take hardly longer than one. So
/// the files are shared among more threads than there may be cores.
fn finish_all(staged: &[(PathBuf, PathBuf)]) -> Result<(), Failure> {
    const MOST_THREADS: usize = 16;
    const SMALLEST_SHARE: usize = 8;

    let finish = |share: &[(PathBuf, PathBuf)]| {
        for (path, on_disk) in share {
            finish_like(on_disk, path).map_err(unwritable(on_disk))?;
        }
        Ok(())
    };
    let mut shares = staged.chunks(staged.len().div_ceil(MOST_THREADS).max(SMALLEST_SHARE));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let others = Vec::from_iter(shares.map(|share| scope.spawn(move || finish(share))));
        finish(own)?;
        others
            .into_iter()
            .try_for_each(|other| other.join().expect("finishing does not panic"))
    })
}

/// Waits for a file to reach the disk, and gives it the permissions of `model`, if that is there.
fn finish_like(model: &Path, path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.sync_all()?;
    match model.metadata() {
        Ok(model) => fs::set_permissions(path, model.permissions()),
        Err(_) => Ok(()),
    }
}

/// The user may have removed the file's folder since the command was killed.
fn write_back(backup: &Path, path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::rename(backup, path)
}

fn remove(path: &Path) -> Result<(), Failure> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.map_err(unwritable(path)),
    }
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |error| {
        let message = format_args!("cannot be written: {error}; check its folder and the disk");
        Failure::at(path, message)
    }
}
