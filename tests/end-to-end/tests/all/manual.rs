//! The manual says nothing that the repository does not bear out.

use std::fs;
use std::path::{Path, PathBuf};

use registry_model::finding::Code;
use test_support::repository;

use crate::package::Package;

/// The files under `folder` with one of `extensions`, and their text.
fn files(folder: &Path, extensions: &[&str]) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() && !path.ends_with("target") {
            found.extend(files(&path, extensions));
        } else if extensions
            .iter()
            .any(|extension| path.extension() == Some(extension.as_ref()))
        {
            found.push((path.clone(), fs::read_to_string(path).unwrap()));
        }
    }
    found
}

fn pages() -> Vec<(PathBuf, String)> {
    let mut pages = files(&repository().join("docs"), &["md"]);
    for path in ["README.md", "CONTRIBUTING.md"].map(|name| repository().join(name)) {
        pages.push((path.clone(), fs::read_to_string(path).unwrap()));
    }
    pages
}

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap())
}

/// The blocks that show what a program prints.
fn outputs(page: &str) -> Vec<&str> {
    let outputs = blocks(page).filter(|(language, _)| *language == "text");
    outputs.map(|(_, block)| block).collect()
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn every_snippet_is_taken_from_code_that_is_built() {
    let folders = ["examples", "tests"].map(|folder| repository().join(folder));
    let code = folders
        .iter()
        .flat_map(|folder| files(folder, &["rs", "toml", "hip"]));
    let code: Vec<String> = code.map(|(_, text)| squeezed(&text)).collect();
    // The command's tests follow the guides themselves.
    for (path, page) in pages()
        .iter()
        .filter(|(path, _)| !path.parent().unwrap().ends_with("guides"))
    {
        for (_, block) in
            blocks(page).filter(|(language, _)| ["rust", "toml", "cpp"].contains(language))
        {
            assert!(
                code.iter().any(|code| code.contains(&squeezed(block))),
                "{}:\n{block}",
                path.display()
            );
        }
    }
}

/// The names by which GitHub links to the page's headings.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    prose.filter(|line| line.starts_with('#')).map(|heading| {
        let mut title = heading.trim_start_matches('#').trim().to_lowercase();
        title.retain(|it| it.is_alphanumeric() || " -_".contains(it));
        title.replace(' ', "-")
    })
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    for (path, page) in pages() {
        for rest in page.split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let linked = match file {
                "" => path.clone(),
                _ => path.parent().unwrap().join(file),
            };
            assert!(linked.exists(), "{}: {link}", path.display());
            if !anchor.is_empty() {
                let linked = fs::read_to_string(linked).unwrap();
                let is_there = anchors(&linked).any(|it| it == anchor);
                assert!(is_there, "{}: {link}", path.display());
            }
        }
    }
}

#[test]
fn every_finding_is_listed() {
    let page = fs::read_to_string(repository().join("docs/findings.md")).unwrap();
    let only_for_allow = [Code::Race, Code::GridBarrier];
    for &code in Code::ALL.iter().filter(|it| !only_for_allow.contains(it)) {
        let can_be_waived = Code::waivable().any(|it| it == code);
        let mark = if can_be_waived { " *" } else { "" };
        assert!(page.contains(&format!("| `{code}`{mark} |")), "{code}");
    }
    let rows = page.lines().filter(|line| line.starts_with("| `"));
    assert_eq!(rows.count(), Code::ALL.len() - only_for_allow.len());
}

#[test]
fn the_error_in_the_readme_is_the_real_one() {
    let (package, example) = (Package::new("", ""), repository().join("examples/saxpy"));
    package.copy_folder(&example.join("kernels"), "kernels");
    package.copy(&example.join("kernels.lock"), "kernels.lock");
    package.write(
        "Cargo.toml",
        fs::read_to_string(example.join("Cargo.toml"))
            .unwrap()
            .replace("a: f32", "a: u32"),
    );

    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let shown = outputs(&readme)[0];
    assert_eq!(
        package.refusal().split("\n\n").next().unwrap(),
        shown.trim_end()
    );
}

/// The command's tests follow that guide, and so hold its reports to the real ones.
#[test]
fn the_faults_in_the_readme_are_those_of_the_guide_to_testing() {
    let read = |path| fs::read_to_string(repository().join(path)).unwrap();
    let (readme, guide) = (read("README.md"), read("docs/guides/testing.md"));
    let [_, faults] = outputs(&readme)[..] else {
        panic!("the README has an output that no test holds")
    };
    for fault in faults.split("\n\n") {
        let is_shown = outputs(&guide).iter().any(|it| it.contains(fault));
        assert!(is_shown, "{fault}");
    }
}
