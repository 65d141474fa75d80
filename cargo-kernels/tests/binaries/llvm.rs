//! Every kernel of the real AMD files, against what LLVM's tools extract and print.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use test_support::{corpus, stdout_of};

use crate::{layout, list, reports};

/// What is compared of a kernel or argument, under the metadata's keys.
type Facts = BTreeMap<&'static str, String>;

/// A target, a code object version, a kernel, and all its arguments.
type KernelFacts = (String, u64, Facts, Vec<Facts>);

/// The metadata's keys, and ours.
const KERNEL_KEYS: &[(&str, &str)] = &[
    (".name", "name"),
    (".kernarg_segment_size", "kernarg_size"),
    (".kernarg_segment_align", "kernarg_align"),
    (".group_segment_fixed_size", "lds_size"),
    (".private_segment_fixed_size", "private_size"),
    (".max_flat_workgroup_size", "max_block_size"),
    (".reqd_workgroup_size", "required_block"),
    (".wavefront_size", "wave_size"),
    (".sgpr_count", "sgprs"),
    (".vgpr_count", "vgprs"),
];
const ARG_KEYS: &[(&str, &str)] = &[
    (".offset", "offset"),
    (".size", "size"),
    (".value_kind", "kind"),
    (".name", "name"),
];

fn ours(reports: &[Value]) -> Vec<KernelFacts> {
    let facts = |value: &Value, keys: &[(&'static str, &str)]| -> Facts {
        let text = |value: &Value| match value {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            Value::Array(items) => Some(items.iter().map(|item| format!(" {item}")).collect()),
            other => Some(other.to_string()),
        };
        keys.iter()
            .filter_map(|&(key, ours)| Some((key, text(&value[ours])?)))
            .collect()
    };
    let mut kernels = Vec::new();
    for object in reports
        .iter()
        .flat_map(|report| list(report, "code_objects"))
    {
        assert_eq!(object["unloadable"], Value::Null);
        for kernel in list(object, "kernels") {
            let args = list(kernel, "args")
                .iter()
                .chain(list(kernel, "hidden_args"));
            kernels.push((
                object["target"].as_str().unwrap().to_owned(),
                object["version"].as_u64().unwrap(),
                facts(kernel, KERNEL_KEYS),
                args.map(|arg| facts(arg, ARG_KEYS)).collect(),
            ));
        }
    }
    kernels
}

/// Reads the YAML that `llvm-readobj` prints by its indentation. `objects` are paths and targets.
fn theirs(objects: &BTreeMap<PathBuf, String>) -> Vec<KernelFacts> {
    let printed = stdout_of(
        Command::new("llvm-readobj-22")
            .args(["-h", "--notes"])
            .args(objects.keys()),
    );
    let mut kernels = Vec::<KernelFacts>::new();
    let mut target = "";
    let mut version = 0;
    let mut kernel_key = "";
    let mut in_kernels = false;
    for line in printed.lines() {
        let content = line.trim_start_matches([' ', '-']);
        let (key, value) = content.split_once(':').unwrap_or((content, ""));
        let value = value.trim().trim_matches('\'');
        let note = |facts: &mut Facts, keys: &[(&'static str, &str)]| {
            facts.extend(
                keys.iter()
                    .find(|known| known.0 == key)
                    .map(|k| (k.0, value.to_owned())),
            );
        };
        match (line.len() - content.len(), key) {
            (0, "File") => target = &objects[Path::new(value)],
            (0, _) => in_kernels = key == "amdhsa.kernels",
            (_, "ABIVersion") => version = value.parse::<u64>().unwrap() + 2,
            _ if !in_kernels || content.is_empty() => {}
            (4, _) => {
                if line.starts_with("  - ") {
                    kernels.push((target.to_owned(), version, Facts::new(), Vec::new()));
                }
                kernel_key = key;
                note(&mut kernels.last_mut().unwrap().2, KERNEL_KEYS);
            }
            _ if kernel_key == ".args" => {
                let args = &mut kernels.last_mut().unwrap().3;
                args.extend(line.starts_with("      - ").then(Facts::new));
                note(args.last_mut().unwrap(), ARG_KEYS);
            }
            _ => {
                let list = kernels.last_mut().unwrap().2.get_mut(kernel_key);
                list.into_iter()
                    .for_each(|list| *list += &format!(" {content}"));
            }
        }
    }
    kernels
}

/// Extracts a library's code objects into `folder`, and gives each one's target from its bundle.
/// This way reads old bundles, which the bundler refuses, but not compressed ones or a DLL.
fn extract_with_objdump(library: &Path, folder: &Path) -> BTreeMap<PathBuf, String> {
    fs::copy(library, folder.join("library")).unwrap();
    stdout_of(
        Command::new("llvm-objdump-22")
            .current_dir(folder)
            .args(["--offloading", "library"]),
    );
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let with_target = |file: fs::DirEntry| {
        let name = file.file_name().into_string().unwrap();
        Some((file.path(), name[name.find("gfx")?..].to_owned()))
    };
    files.filter_map(with_target).collect()
}

/// Likewise, for the bundles in one section.
fn extract_with_bundler(library: &Path, section: &str, folder: &Path) -> BTreeMap<PathBuf, String> {
    let tool = |name: &str| {
        let mut command = Command::new(name);
        command.current_dir(folder);
        command
    };
    let dump = format!("--dump-section={section}=section");
    stdout_of(tool("llvm-objcopy-22").arg(dump).arg(library).arg("copy"));
    let section = fs::read(folder.join("section")).unwrap();

    // The bundler takes one bundle at a time, and they start on 4096-byte boundaries.
    let mut objects = BTreeMap::new();
    for start in (0..section.len()).step_by(4096) {
        let bundle = match &section[start..] {
            rest if rest.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") => rest,
            rest if rest.starts_with(b"CCOB\x03") => {
                &rest[..u64::from_le_bytes(rest[8..16].try_into().unwrap()) as usize]
            }
            _ => continue,
        };
        fs::write(folder.join("bundle"), bundle).unwrap();
        let bundler = |action: &str| {
            let mut command = tool("clang-offload-bundler-22");
            command.args([action, "--type=o", "--input=bundle"]);
            command
        };
        let mut unbundle = bundler("--unbundle");
        for id in stdout_of(&mut bundler("--list"))
            .lines()
            .filter(|id| !id.starts_with("host"))
        {
            let path = folder.join(objects.len().to_string());
            unbundle
                .arg(format!("--targets={id}"))
                .arg(format!("--output={}", path.display()));
            objects.insert(path, id[id.find("gfx").unwrap()..].to_owned());
        }
        stdout_of(&mut unbundle);
    }
    objects
}

/// The objects of a library of the corpus, each with its target, from the tool that can read it.
pub fn extract_with_llvm(id: &str, folder: &Path) -> BTreeMap<PathBuf, String> {
    match id {
        "A3" | "A4" => extract_with_bundler(&corpus(id), ".hip_fatbin", folder),
        "A5" => extract_with_bundler(&corpus(id), ".hip_fat", folder),
        _ => extract_with_objdump(&corpus(id), folder),
    }
}

#[track_caller]
fn assert_same(mut ours: Vec<KernelFacts>, mut theirs: Vec<KernelFacts>) {
    ours.sort();
    theirs.sort();
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours, theirs);
    }
}

#[test]
#[ignore = "needs the corpus, llvm-22 and clang-tools-22"]
fn every_kernel_of_the_libraries_is_as_llvm_readobj_prints_it() {
    for id in ["A1", "A2", "A3", "A4", "A5", "A6", "A7"] {
        let folder = tempfile::tempdir().unwrap();
        let objects = extract_with_llvm(id, folder.path());
        let reports = reports(&corpus(id));
        assert_eq!(
            list(&reports[0], "code_objects").len(),
            objects.len(),
            "{id}"
        );
        assert_same(ours(&reports), theirs(&objects));
    }
}

#[test]
#[ignore = "needs the corpus and llvm-22"]
fn every_hand_written_kernel_is_as_llvm_readobj_prints_it() {
    let root = corpus("A8");
    let reports = reports(&root);
    // Each object lies in a folder named for its target.
    let objects: BTreeMap<_, _> = (reports.iter())
        .map(|report| {
            let path = Path::new(report["path"].as_str().unwrap());
            let folder = path.strip_prefix(&root).unwrap().iter().next().unwrap();
            (path.to_owned(), folder.to_str().unwrap().to_owned())
        })
        .collect();
    let count = |target: &str| objects.values().filter(|folder| *folder == target).count();
    assert_eq!(
        [objects.len(), count("gfx942"), count("gfx950")],
        [2501, 1281, 1220]
    );
    assert_same(ours(&reports), theirs(&objects));

    let kernels = reports
        .iter()
        .map(|report| &report["code_objects"][0]["kernels"][0]);
    let names: BTreeSet<_> = kernels
        .clone()
        .map(|kernel| kernel["name"].as_str())
        .collect();
    assert_eq!(names.len(), 1470);
    let (_, fmoe) = objects
        .keys()
        .zip(kernels)
        .find(|(path, _)| path.ends_with("gfx942/fmoe_f16.co"))
        .unwrap();
    assert_eq!(
        (list(fmoe, "args").len(), &fmoe["kernarg_size"]),
        (26, &Value::from(416))
    );
    assert!(layout(fmoe).ends_with(" 400:4"));
}
