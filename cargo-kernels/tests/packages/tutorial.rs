//! The tutorial, followed word for word in an empty folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use test_support::{repository, scratch_target};

use crate::{Run, finish};

struct Reader {
    folder: PathBuf,
    /// The last commands, until the tutorial says what they show.
    last: Option<Run>,
}

impl Reader {
    /// Follows a paragraph of the form "In `FILE`, change `OLD` to `NEW`" or "…, below `LINE`, add `NEW`".
    fn edit(&self, paragraph: &str) {
        let ["In ", file, how, old, _, new, ..] = paragraph.split('`').collect::<Vec<_>>()[..]
        else {
            return;
        };
        let new = if how.contains("below") {
            format!("{old}\n{new}")
        } else {
            new.to_owned()
        };
        let text = fs::read_to_string(self.folder.join(file)).unwrap();
        assert!(text.contains(old), "{paragraph}");
        fs::write(self.folder.join(file), text.replace(old, &new)).unwrap();
    }

    fn follow(&mut self, introduction: &str, language: &str, block: &str) {
        let file = || self.folder.join(introduction.split('`').nth(1).unwrap());
        match introduction.split(' ').next().unwrap() {
            "Write" => fs::write(file(), block).unwrap(),
            "Append" => fs::write(file(), fs::read_to_string(file()).unwrap() + block).unwrap(),
            "It" if introduction == "It prints:" => {
                assert!(self.last.take().unwrap().stdout.ends_with(block), "{block}")
            }
            "It" => assert!(
                self.last
                    .take()
                    .is_some_and(|run| run.status != 0 && run.stderr.contains(block.trim()))
            ),
            _ if language == "sh" => self.run(block),
            // Installing the command: this test uses the one that was just built.
            _ => assert_eq!(language, "console"),
        }
    }

    fn run(&mut self, commands: &str) {
        self.check_last_succeeded();
        let ours = Path::new(env!("CARGO_BIN_EXE_cargo-kernels"))
            .parent()
            .unwrap()
            .to_owned();
        let inherited = env::var_os("PATH").unwrap();
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", commands])
            .current_dir(&self.folder)
            .env("KERNEL_REGISTRY", repository());
        shell.env(
            "PATH",
            env::join_paths([ours].into_iter().chain(env::split_paths(&inherited))).unwrap(),
        );
        self.last = Some(finish(scratch_target(&mut shell)));
        self.folder
            .extend(commands.lines().filter_map(|line| line.strip_prefix("cd ")));
    }

    fn check_last_succeeded(&mut self) {
        assert!(
            self.last.as_ref().is_none_or(|run| run.status == 0),
            "{:#?}",
            self.last
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn the_tutorial_works_as_written() {
    let empty = tempfile::tempdir().unwrap();
    let mut reader = Reader {
        folder: empty.path().to_owned(),
        last: None,
    };
    let tutorial = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    for part in tutorial.split("```").collect::<Vec<_>>().chunks(2) {
        let paragraphs: Vec<&str> = part[0].trim().split("\n\n").collect();
        paragraphs
            .iter()
            .for_each(|paragraph| reader.edit(paragraph));
        if let Some((language, block)) = part.get(1).and_then(|block| block.split_once('\n')) {
            reader.follow(paragraphs.last().unwrap(), language, block);
        }
    }
    reader.check_last_succeeded();
    assert!(
        reader
            .folder
            .join("kernels/prebuilt/gfx1100/brighten.hsaco")
            .exists()
    );
}
