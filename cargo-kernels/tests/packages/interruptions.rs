//! Stops `add` and `build` at each system call that changes a folder, in packages that hold users'
//! files, links and comments. `strace` does the stopping, so the command is the one that ships.
//!
//! `INTERRUPTION_SEEDS=100` tries that many packages for each command.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use fastrand::Rng;
use test_support::{ScratchCrate, stdout_of};

use crate::add_trees::{kernel, object};
use crate::finish;

const MANIFEST: &str = "package/Cargo.toml";
const SAVED: &str = "# saved meanwhile";

/// As `strace` names them. It counts the calls of each apart.
const STEPS: [&str; 5] = ["/^rename", "/^mkdir", "?unlink", "unlinkat", "?rmdir"];
const STEPS_THAT_NEED_SPACE: [&str; 3] = ["/^rename", "/^mkdir", "fsync"];

/// Not all steps meet the two rarer mishaps in one run, to keep it short.
const ONE_IN: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mishap {
    Killed,
    DiskFull,
    /// The command is paused while the user saves a file.
    SavedMeanwhile,
}

#[derive(Debug, Clone, PartialEq)]
enum Node {
    File(Vec<u8>),
    Link(PathBuf),
    Folder,
}

/// All that is in the package and around it.
type State = BTreeMap<PathBuf, Node>;

/// A package, the folders beside it, and what the user has put there.
struct World {
    folder: ScratchCrate,
    target: tempfile::TempDir,
    rng: Rng,
    seed: u64,
    comments: Vec<String>,
    users_paths: Vec<String>,
}

#[test]
#[ignore = "needs strace"]
fn a_first_add_is_whole_or_undone() {
    for_each_world("first", |world| {
        world.write_release("v1", 0, &["a", "sub/b"]);
        world.add_users_work(&["kernels", "kernels/hsa"]);
        world.interrupt(&["add", "../v1/hsa"]);
    });
}

#[test]
#[ignore = "needs strace"]
fn an_upgrade_is_whole_or_undone() {
    for_each_world("upgrade", |world| {
        world.write_release("v1", 0, &["a", "old/b"]);
        world.write_release("v2", 1, &["a", "new/c"]);
        world.run(&["add", "../v1/hsa"], 0);
        world.add_users_work(&["kernels/hsa", "kernels/hsa/old", "kernels/hsa/new"]);
        let new = world.interrupt(&["add", "../v2/hsa", "*", "--allow-removals"]);
        assert!(!new.contains_key(Path::new("package/kernels/hsa/old/b.co")));
    });
}

#[test]
#[ignore = "needs strace and clang"]
fn an_add_of_sources_is_whole_or_undone() {
    for_each_world("sources", |world| {
        let source = "#include \"one.h\"\nkernel void k(global int* y) { *y = ONE; }\n";
        world.folder.write("gpu/k.cl", source);
        world.folder.write("gpu/one.h", "#define ONE 1\n");
        world.append("[package.metadata.kernel-registry]\ntargets = ['gfx1100']\n");
        world.add_users_work(&["kernels"]);
        world.interrupt(&["add", "../gpu"]);
    });
}

#[test]
#[ignore = "needs strace and clang"]
fn a_build_is_whole_or_undone() {
    for_each_world("build", |world| {
        let source =
            |name: &str, value| format!("kernel void {name}(global int* y) {{ *y = {value}; }}");
        world.folder.write("package/a.cl", source("a", 1));
        world.folder.write("package/b.cl", source("b", 1));
        world.append(
            "[package.metadata.kernel-registry]\ntargets = ['gfx1100']\ngenerate = ['*']\n\
             sources.all = { files = ['*.cl'], prebuilt = 'built' }\n",
        );
        world.run(&["build"], 0);
        world.folder.write("package/a.cl", source("a", 2));
        world.folder.remove("package/b.cl");
        world.add_users_work(&["built", "built/gfx1100"]);
        let new = world.interrupt(&["build"]);
        assert!(!new.contains_key(Path::new("package/built/gfx1100/b.hsaco")));
    });
}

fn for_each_world(name: &str, test: impl Fn(&mut World)) {
    let seeds = env::var("INTERRUPTION_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World {
            folder: ScratchCrate::empty(&format!("interrupted-{name}")),
            target: tempfile::tempdir().unwrap(),
            rng: Rng::with_seed(seed),
            seed,
            comments: Vec::new(),
            users_paths: Vec::new(),
        };
        let manifest = "[package]\nname = 'k'\nedition = '2024'\npublish = false\n\n[workspace]\n";
        world.folder.write(MANIFEST, manifest);
        world.folder.write("package/src/lib.rs", "");
        test(&mut world);
    }
}

impl World {
    fn append(&self, text: &str) {
        self.folder
            .write(MANIFEST, self.folder.read(MANIFEST) + text);
    }

    /// Each file has one kernel of its name.
    fn write_release(&self, release: &str, version: u8, files: &[&str]) {
        for file in files {
            let name = file.rsplit('/').next().unwrap();
            let bytes = object("gfx942", [kernel(name, version)]);
            self.folder
                .write(&format!("{release}/hsa/{file}.co"), bytes);
        }
    }

    /// Puts files and links into some of the package's `folders`, and comments into its manifest.
    fn add_users_work(&mut self, folders: &[&str]) {
        self.folder.write("elsewhere/file", "not in the package");
        for number in 0..self.rng.usize(3..6) {
            let folder = self.rng.choice(folders).unwrap();
            let ending = self.rng.choice(["json", "lines", "txt"]).unwrap();
            let name = self.rng.choice(["a", "b", "notes"]).unwrap();
            let mut path = format!("package/{folder}/{name}.{ending}");
            if self.path(&path).symlink_metadata().is_ok() {
                path += &number.to_string();
            }
            self.folder
                .write(&path, format!("the user's file {number}"));
            let links = ["elsewhere/file", "elsewhere", "nowhere"];
            if let Some(target) = links.get(self.rng.usize(..2 * links.len())) {
                self.folder.remove(&path);
                symlink(self.path(target), self.path(&path)).unwrap();
            }
            self.users_paths.push(path);
        }
        let end = self.rng.choice(["\n", "\r\n"]).unwrap();
        let mut manifest = String::new();
        for line in self.folder.read(MANIFEST).lines() {
            // A comment within an entry would keep that from being removed.
            let comment = format!("# comment {}.", self.comments.len());
            manifest += &match self.rng.usize(..3) {
                0 if !line.starts_with("args") => format!("{comment}{end}{line}{end}"),
                1 if !line.starts_with("args") => format!("{line} {comment}{end}"),
                _ => format!("{line}{end}"),
            };
            if manifest.contains(&comment) {
                self.comments.push(comment);
            }
        }
        self.folder.write(MANIFEST, manifest);
    }

    /// Runs the command to its end, and then with a mishap at each step. Returns what it makes.
    fn interrupt(&mut self, args: &[&str]) -> State {
        let old = self.state();
        self.run(args, 0);
        let new = self.state();
        self.run(&["audit"], 0);
        for path in self.users_paths.iter().map(Path::new) {
            assert_eq!(
                new.get(path),
                Some(&old[path]),
                "{path:?}, seed {}",
                self.seed
            );
        }
        let manifest = self.folder.read(MANIFEST);
        for comment in &self.comments {
            assert_eq!(
                manifest.matches(comment).count(),
                1,
                "{comment}\n{manifest}"
            );
        }

        let mut outcomes = [0, 0];
        for (mishap, calls, stride) in [
            (Mishap::Killed, &STEPS[..], 1),
            (Mishap::DiskFull, &STEPS_THAT_NEED_SPACE, ONE_IN),
            (Mishap::SavedMeanwhile, &STEPS[..3], ONE_IN),
        ] {
            for call in calls {
                for count in (self.rng.usize(1..=stride)..).step_by(stride) {
                    match self.try_mishap(args, mishap, (call, count), [&old, &new]) {
                        Some(outcome) => outcomes[outcome] += 1,
                        None => break,
                    }
                }
            }
        }
        assert!(outcomes[0] > 10 && outcomes[1] > 1, "{outcomes:?}");
        new
    }

    /// Returns which of the two `states` came of it, or `None` if the command has no such step.
    fn try_mishap(
        &mut self,
        args: &[&str],
        mishap: Mishap,
        step: (&str, usize),
        states: [&State; 2],
    ) -> Option<usize> {
        let [old, new] = states;
        self.restore(old);
        let changed = old.keys().chain(new.keys());
        let changed = changed.filter(|&path| old.get(path) != new.get(path));
        let mut victims = Vec::from_iter(changed.filter(|path| path.extension().is_some()));
        // The lock is written afresh if it was edited before the command read it.
        victims.retain(|path| step.0 == "/^rename" || !path.ends_with("kernels.lock"));
        let manifest = PathBuf::from(MANIFEST);
        victims.push(&manifest);
        let victim = *self.rng.choice(&victims).unwrap();
        let mut saved = None;
        let status = self.run_with(args, mishap, step, || saved = Some(self.save(victim)))?;
        if mishap == Mishap::Killed {
            if self.rng.bool() {
                saved = Some(self.save(victim));
            }
            // This one only clears up, and may be killed in its turn.
            let next = ["add", "no-such-file"];
            if self.rng.usize(..ONE_IN) == 0 {
                let step = (*self.rng.choice(&STEPS).unwrap(), self.rng.usize(1..4));
                self.run_with(&next, mishap, step, || ());
            }
            self.run(&next, 2);
        }

        let context = format!("{mishap:?} at {step:?}, seed {}, {victim:?}", self.seed);
        let mut now = self.state();
        let mut states = states.map(State::clone);
        match saved {
            // If the command had not read the manifest yet, the line is somewhere in its result.
            Some(_) if *victim == manifest => {
                let text = self.folder.read(MANIFEST).replace("\r\n", "\n");
                assert!(text.contains(SAVED), "{context}");
                let rest = text.replace(&format!("{SAVED}\n"), "");
                now.insert(manifest.clone(), Node::File(rest.into_bytes()));
                for state in &mut states {
                    if let Some(Node::File(bytes)) = state.get_mut(&manifest) {
                        bytes.retain(|&byte| byte != b'\r');
                    }
                }
            }
            Some(saved) => {
                assert_eq!(now.get(victim), Some(&Node::File(saved)), "{context}");
                for state in states.iter_mut().chain([&mut now]) {
                    state.retain(|path, _| !victim.starts_with(path));
                }
            }
            None => {}
        }
        let outcome = states.iter().position(|state| *state == now);
        let outcome = outcome.unwrap_or_else(|| panic!("{context}: {:#?}", now.keys()));
        if let Some(status) = status {
            assert_eq!(status == 0, outcome == 1, "{context}");
        }
        Some(outcome)
    }

    /// Runs the command, which meets `mishap` at the call with that name and count. `meanwhile` is
    /// done if it pauses. Returns its exit status, or `None` if it makes no such call.
    fn run_with(
        &self,
        args: &[&str],
        mishap: Mishap,
        (call, count): (&str, usize),
        mut meanwhile: impl FnMut(),
    ) -> Option<Option<i32>> {
        let (action, sign) = match mishap {
            Mishap::Killed => ("signal=KILL", "+++ killed by SIGKILL"),
            Mishap::DiskFull => ("error=ENOSPC", "(INJECTED)"),
            Mishap::SavedMeanwhile => ("signal=STOP", "--- stopped by SIGSTOP"),
        };
        // With `-D` the command itself is our child.
        let mut strace = Command::new("strace");
        strace.args(["-D", &format!("--trace={call}")]);
        strace.arg(format!("--inject={call}:{action}:when={count}"));
        strace.arg(env!("CARGO_BIN_EXE_cargo-kernels"));
        self.complete(&mut strace, args).stdout(Stdio::null());
        let mut child = strace.stderr(Stdio::piped()).spawn().unwrap();
        let mut has_happened = false;
        for line in BufReader::new(child.stderr.take().unwrap()).lines() {
            if line.unwrap().contains(sign) {
                has_happened = true;
                if mishap == Mishap::SavedMeanwhile {
                    meanwhile();
                    stdout_of(
                        Command::new("sh").args(["-c", &format!("kill -CONT {}", child.id())]),
                    );
                }
            }
        }
        let status = child.wait().unwrap().code();
        has_happened.then_some(status)
    }

    /// Saves the file as an editor would, with a line more. Returns what it has then.
    fn save(&self, path: &Path) -> Vec<u8> {
        let mut bytes = fs::read(self.folder.root().join(path)).unwrap_or_default();
        bytes.extend(format!("{SAVED}\n").as_bytes());
        self.folder.write(path.to_str().unwrap(), &bytes);
        bytes
    }

    fn complete<'a>(&self, command: &'a mut Command, args: &[&str]) -> &'a mut Command {
        command.args(args).args(["--manifest-path", "Cargo.toml"]);
        command.env("CARGO_TARGET_DIR", self.target.path());
        command.current_dir(self.path("package"))
    }

    #[track_caller]
    fn run(&self, args: &[&str], status: i32) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-kernels"));
        let run = finish(self.complete(&mut command, args));
        assert_eq!(run.status, status, "seed {}: {run:?}", self.seed);
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.root().join(path)
    }

    fn state(&self) -> State {
        let root = self.folder.root();
        let mut state = State::new();
        for entry in walkdir::WalkDir::new(root).min_depth(1) {
            let entry = entry.unwrap();
            let node = match entry.file_type() {
                kind if kind.is_symlink() => Node::Link(fs::read_link(entry.path()).unwrap()),
                kind if kind.is_dir() => Node::Folder,
                _ => Node::File(fs::read(entry.path()).unwrap()),
            };
            state.insert(entry.path().strip_prefix(root).unwrap().to_owned(), node);
        }
        state
    }

    fn restore(&self, state: &State) {
        let root = self.folder.root();
        fs::remove_dir_all(root).unwrap();
        for (path, node) in state {
            let path = root.join(path);
            match node {
                Node::File(bytes) => fs::write(path, bytes).unwrap(),
                Node::Link(target) => symlink(target, path).unwrap(),
                Node::Folder => fs::create_dir_all(path).unwrap(),
            }
        }
    }
}
