//! Small libraries in each layout, and the command's verdict on them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;
use test_builders::{CodeObject, Compression, Kernel, Value, bundle, compressed_bundle};

pub fn tensile(dir: &Path, args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-kernels"));
    test_support::run(command.arg("tensile").arg(dir).args(args))
}

pub struct Library(TempDir);

impl Library {
    pub fn empty() -> Self {
        Self(
            tempfile::Builder::new()
                .prefix("bibliothèque ")
                .tempdir()
                .unwrap(),
        )
    }

    /// Newer hipBLASLt, for gfx942 with plain indexes and gfx1100 with compressed ones.
    pub fn per_architecture() -> Self {
        let library = Self::empty();
        for (arch, dat) in [("gfx942", "dat"), ("gfx1100", "dat.zlib")] {
            let shards = [
                format!("TensileLibrary_HH_{arch}"),
                format!("TensileLibrary_SS_fallback_{arch}"),
            ];
            library.add_hipblaslt(&format!("{arch}/"), arch, dat, &shards);
            library.write(
                &format!("{arch}/TensileLiteLibrary_lazy_{arch}_Mapping.{dat}"),
                mapping(&shards),
            );
        }
        library
    }

    /// hipBLASLt 7.1, for gfx90a and gfx1100.
    pub fn shared_mapping() -> Self {
        let library = Self::empty();
        let arches = ["gfx90a", "gfx1100"];
        let shards = arches.map(|arch| format!("TensileLibrary_HH_{arch}"));
        for (arch, shard) in arches.iter().zip(&shards) {
            library.add_hipblaslt("", arch, "dat", std::slice::from_ref(shard));
            library.write(&format!("extop_{arch}.co"), object(arch, &["softmax"]));
        }
        library.write("TensileLiteLibrary_lazy_Mapping.dat", mapping(&shards));
        let operations = ["gfx90a", "gfx1100", "gfx1201"].map(|arch| {
            let path = format!("/build/extop_{arch}.co");
            let entry = Value::map([
                ("func_name", "softmax".into()),
                ("co_path", path.as_str().into()),
            ]);
            (
                arch,
                Value::map([("Softmax", Value::map([("S", Value::array([entry]))]))]),
            )
        });
        library.write("hipblasltExtOpLibrary.dat", Value::map(operations).encode());
        library
    }

    /// rocBLAS 6, for gfx90a with each xnack setting, in the subfolder `prefix`.
    pub fn lazy(prefix: &str) -> Self {
        let library = Self::empty();
        let write = |name: &str, bytes| library.write(&format!("{prefix}{name}"), bytes);
        let rows = [
            row(Some("gfx90a"), placeholder("TensileLibrary_HH_gfx90a")),
            row(None, placeholder("TensileLibrary_SS_fallback")),
        ];
        write(
            "TensileLibrary_lazy_gfx90a.dat",
            index(vec![], hardware(rows)),
        );
        write(
            "TensileLibrary_HH_gfx90a.dat",
            shard("name", &["assembly", "source"]),
        );
        write(
            "TensileLibrary_HH_gfx90a.co",
            object("gfx90a", &["assembly"]),
        );
        write("TensileLibrary_SS_fallback.dat", shard("name", &["slow"]));
        for xnack in ["xnack+", "xnack-"] {
            let code = |kernel| object(&format!("gfx90a:{xnack}"), &[kernel]);
            write(
                &format!("TensileLibrary_HH_gfx90a-{xnack}.hsaco"),
                code("source"),
            );
            write(
                &format!("TensileLibrary_SS_fallback_gfx90a-{xnack}.hsaco"),
                code("slow"),
            );
            write(
                &format!("Kernels.so-000-gfx90a-{xnack}.hsaco"),
                code("helper"),
            );
        }
        library
    }

    /// rocBLAS 5, tuned for gfx906 and gfx1030, and with only its fallback for gfx1010.
    pub fn single_index() -> Self {
        let library = Self::empty();
        let table = |index: u32| {
            let entry = Value::map([("key", Value::array([64_u32])), ("index", index.into())]);
            let size = Value::map([("type", "FreeSizeA".into()), ("index", 99_u32.into())]);
            Value::map([
                ("properties", Value::array([size])),
                ("table", Value::array([entry])),
            ])
        };
        let rows = [
            row(Some("gfx906"), table(0)),
            row(Some("gfx1030"), table(1)),
            row(None, single(2)),
        ];
        let solutions = solutions("name", &["vega", "navi", "slow", "unused"]);
        library.write("TensileLibrary.dat", index(solutions, hardware(rows)));
        library.write(
            "TensileLibrary_gfx906.co",
            object("gfx906", &["vega", "unused"]),
        );
        library.write("TensileLibrary_gfx1030.co", object("gfx1030", &["navi"]));
        for arch in ["gfx906", "gfx1010", "gfx1030"] {
            library.write(
                &format!("Kernels.so-000-{arch}.hsaco"),
                object(arch, &["slow"]),
            );
        }
        library
    }

    fn add_hipblaslt(&self, prefix: &str, arch: &str, dat: &str, shards: &[String]) {
        let tree = hardware(
            shards
                .iter()
                .map(|shard| row(Some(arch), placeholder(shard))),
        );
        let master = [
            ("solutions", Value::Array(vec![])),
            ("library", tree),
            ("version", "4".into()),
        ];
        self.write(
            &format!("{prefix}TensileLibrary_lazy_{arch}.{dat}"),
            Value::map(master).encode(),
        );
        self.write(
            &format!("{prefix}Kernels.so-000-{arch}.hsaco"),
            object(arch, &["helper"]),
        );
        for name in shards {
            let plain = bundle(&[(arch, &object(arch, &["gemm"]))]);
            self.write(
                &format!("{prefix}{name}.co"),
                compressed_bundle(&plain, 2, Compression::Zstd),
            );
            self.write(
                &format!("{prefix}{name}.{dat}"),
                shard("kernelName", &["gemm", "gemm"]),
            );
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Compresses a file whose name ends in `.zlib`.
    pub fn write(&self, name: &str, bytes: Vec<u8>) {
        let bytes = if name.ends_with(".zlib") {
            Compression::Zlib.apply(&bytes)
        } else {
            bytes
        };
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = fs::read(self.path(name)).unwrap();
        change(&mut bytes);
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub fn run(&self, args: &[&str]) -> Output {
        tensile(self.0.path(), args)
    }

    pub fn report(&self, args: &[&str]) -> serde_json::Value {
        let output = self.run(&[args, &["--format", "json"]].concat());
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            output.status.code(),
            Some(i32::from(report["passed"] != true)),
            "{report:#}"
        );
        report
    }

    #[track_caller]
    pub fn passes(&self, args: &[&str]) {
        assert_eq!(self.report(args)["findings"], serde_json::json!([]));
    }

    /// Asserts that there is just one finding, of `rule` on `file`, and that it has these words.
    #[track_caller]
    pub fn breaks_only(&self, args: &[&str], rule: &str, file: &str, words: &[&str]) {
        let report = self.report(args);
        let [finding] = &report["findings"].as_array().unwrap()[..] else {
            panic!("{report:#}")
        };
        assert!(
            finding["topic"] == rule && finding["case"] == file,
            "{finding:#}"
        );
        assert!(
            words.iter().all(|word| finding.to_string().contains(word)),
            "{finding:#}"
        );
    }
}

pub fn object(target: &str, kernels: &[&str]) -> Vec<u8> {
    let kernels = kernels.iter().map(|name| Kernel::new(name).pointer());
    CodeObject::new(target)
        .kernels(kernels)
        .note_per_kernel()
        .build()
}

pub fn mapping(shards: &[impl AsRef<str>]) -> Vec<u8> {
    let entry = |(first, name): (u32, &_)| (first.into(), AsRef::<str>::as_ref(name).into());
    Value::Map((0..).step_by(2).zip(shards).map(entry).collect()).encode()
}

/// `key` is where its solutions name their kernels.
pub fn shard(key: &str, kernels: &[&str]) -> Vec<u8> {
    index(solutions(key, kernels), single(0))
}

pub fn index(solutions: Vec<Value>, tree: Value) -> Vec<u8> {
    Value::map([("solutions", Value::Array(solutions)), ("library", tree)]).encode()
}

pub fn single(index: u32) -> Value {
    Value::map([("type", "Single".into()), ("index", index.into())])
}

pub fn solutions(key: &str, kernels: &[&str]) -> Vec<Value> {
    let solution = |(index, &kernel): (u32, &&str)| {
        let name = (key != "name").then(|| ("name", "a solution".into()));
        Value::map(
            [(key, kernel.into()), ("index", index.into())]
                .into_iter()
                .chain(name),
        )
    };
    (0..).zip(kernels).map(solution).collect()
}

fn node(kind: &str, value: Value) -> Value {
    Value::map([("type", kind.into()), ("value", value)])
}

fn placeholder(shard: &str) -> Value {
    node("Placeholder", shard.into())
}

fn row(processor: Option<&str>, tree: Value) -> Value {
    let predicate = match processor {
        Some(processor) => node("AMDGPU", node("Processor", processor.into())),
        None => Value::map([("type", "TruePred".into())]),
    };
    // The opposite of the real files' order, which the format does not fix.
    Value::map([("library", tree), ("predicate", predicate)])
}

fn hardware(rows: impl IntoIterator<Item = Value>) -> Value {
    Value::map([("type", "Hardware".into()), ("rows", Value::array(rows))])
}
