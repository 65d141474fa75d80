//! Follows a guide word for word in an empty folder.
//!
//! The paragraph before a fenced block says what to do with it:
//!
//! | The paragraph | The block is |
//! |---|---|
//! | ends with "Write `FILE`:" or "Append to `FILE`:" | text for that file |
//! | is "It prints:" | the end of what the last commands printed |
//! | ends with "includes:" | lines that stand among what they printed, in that order |
//! | ends with "fails with:" | likewise, and they must have failed |
//! | any other, before an `sh` block | commands |
//! | any other, before a `console` block | an installation, which the test has done already |
//!
//! A paragraph "In `FILE`, change `OLD` to `NEW`." or "In `FILE`, below `LINE`, add `NEW`." edits
//! a file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use test_support::{repository, scratch_target};

use crate::{Run, finish};

struct Reader {
    folder: PathBuf,
    /// The environment of the guide's commands.
    variables: Vec<(&'static str, OsString)>,
    /// The last commands, until the guide says what they show.
    last: Option<Run>,
}

/// What a guide's `console` blocks install, beyond the command and clang.
pub enum Installed {
    /// A folder to put on the path.
    Programs(PathBuf),
    DeviceLibraries,
}

/// Follows `docs/guides/NAME.md`.
pub fn follow(name: &str, installed: Option<Installed>) {
    let command = Path::new(env!("CARGO_BIN_EXE_cargo-kernels"));
    let mut programs = vec![command.parent().unwrap().to_owned()];
    let mut variables = Vec::new();
    match installed {
        Some(Installed::Programs(folder)) => programs.push(folder),
        Some(Installed::DeviceLibraries) => {
            let libraries = test_support::installed("device-libs/lib/amdgcn/bitcode");
            variables.push(("HIP_DEVICE_LIB_PATH", libraries.into()));
        }
        None => {}
    }
    programs.extend(env::split_paths(&env::var_os("PATH").unwrap()));
    variables.push(("PATH", env::join_paths(programs).unwrap()));
    let empty = tempfile::tempdir().unwrap();
    let mut reader = Reader {
        folder: empty.path().to_owned(),
        variables,
        last: None,
    };

    let guide = fs::read_to_string(repository().join(format!("docs/guides/{name}.md"))).unwrap();
    assert!(guide.contains("```text"), "{name} shows no result");
    for part in Vec::from_iter(guide.split("```")).chunks(2) {
        let paragraphs = Vec::from_iter(part[0].trim().split("\n\n").map(on_one_line));
        for paragraph in &paragraphs {
            reader.edit(paragraph);
        }
        if let Some(fenced) = part.get(1) {
            let (language, block) = fenced.split_once('\n').unwrap();
            reader.use_block(paragraphs.last().unwrap(), language, block);
        }
    }
    reader.check_last_succeeded();
}

fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

impl Reader {
    fn edit(&self, paragraph: &str) {
        let ["In ", file, how, old, _, new, ..] = Vec::from_iter(paragraph.split('`'))[..] else {
            return;
        };
        let new = match how {
            ", below " => format!("{old}\n{new}"),
            ", change " => new.to_owned(),
            _ => panic!("this is no edit that can be followed: {paragraph}"),
        };
        let path = self.folder.join(file);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{paragraph}\n{text}");
        fs::write(path, text.replace(old, &new)).unwrap();
    }

    fn use_block(&mut self, introduction: &str, language: &str, block: &str) {
        match Vec::from_iter(introduction.split('`'))[..] {
            [.., verb, file, ":"] if verb.ends_with("Write ") => {
                fs::write(self.folder.join(file), block).unwrap();
            }
            [.., verb, file, ":"] if verb.ends_with("Append to ") => {
                let path = self.folder.join(file);
                fs::write(&path, fs::read_to_string(&path).unwrap() + block).unwrap();
            }
            ["It prints:"] => {
                self.check_last_succeeded();
                let printed = self.last.take().unwrap().stdout;
                assert!(printed.ends_with(block), "{printed}\nlacks\n{block}");
            }
            _ if introduction.ends_with("includes:") => {
                self.check_last_succeeded();
                check_includes(&self.last.take().unwrap(), block);
            }
            _ if introduction.ends_with("fails with:") => {
                let run = self.last.take().unwrap();
                assert_ne!(run.status, 0, "{block}");
                check_includes(&run, block);
            }
            _ if language == "sh" => self.run(block),
            _ => assert_eq!(language, "console", "{introduction}"),
        }
    }

    fn run(&mut self, commands: &str) {
        self.check_last_succeeded();
        let mut shell = Command::new("sh");
        shell.args(["-ec", commands]).current_dir(&self.folder);
        shell.envs(self.variables.clone());
        self.last = Some(finish(scratch_target(&mut shell)));
        let entered = commands.lines().filter_map(|line| line.strip_prefix("cd "));
        self.folder.extend(entered);
    }

    fn check_last_succeeded(&self) {
        if let Some(run) = &self.last {
            assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
        }
    }
}

/// Spacing is ignored, as Cargo indents what a build script prints.
fn check_includes(run: &Run, lines: &str) {
    let printed = format!("{}{}", run.stdout, run.stderr);
    let squeezed = on_one_line(&printed);
    let mut rest = squeezed.as_str();
    for line in lines.lines().map(on_one_line) {
        let Some((_, after)) = rest.split_once(&line) else {
            panic!("{printed}\nlacks\n{line}");
        };
        rest = after;
    }
}
