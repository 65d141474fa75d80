//! A crate in rust-analyzer, which the test drives over LSP as an editor does.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use test_support::{installed, run, scratch_target};

use crate::package::{OBJECTS, Package, like_saxpy};

/// Only ends a test that has failed. It allows for a cold build on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);

const PROGRAM: &str = "mod kernels { registry_runtime::kernel_registry!(); }
fn main() {
let _ = &kernels::REGISTRY;
}";

/// An editor that has `src/main.rs` open.
struct Editor {
    server: Child,
    messages: BufReader<ChildStdout>,
    document: Value,
}

impl Editor {
    fn open(package: &Package) -> Self {
        let mut server = scratch_target(&mut Command::new(installed(
            "oldest-rust/bin/rust-analyzer",
        )))
        .env(
            "RUST_SRC_PATH",
            installed("rust-src/lib/rustlib/src/rust/library"),
        )
        .current_dir(package.root())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
        let root = format!("file://{}", package.root().display());
        let uri = format!("{root}/src/main.rs");
        let mut editor = Self {
            messages: BufReader::new(server.stdout.take().unwrap()),
            server,
            document: json!({ "uri": uri }),
        };
        let options = json!({ "cachePriming": { "enable": false } });
        let setup =
            json!({ "rootUri": root, "capabilities": {}, "initializationOptions": options });
        editor.request("initialize", setup);
        editor.notify("initialized", json!({}));
        let opened = json!({ "uri": uri, "languageId": "rust", "version": 1, "text": PROGRAM });
        editor.notify("textDocument/didOpen", json!({ "textDocument": opened }));
        editor
    }

    fn save(&mut self) {
        self.notify(
            "textDocument/didSave",
            json!({ "textDocument": self.document }),
        );
    }

    /// Waits until `function` is offered after `kernels::`, and returns all that is offered then.
    fn wait_for(&mut self, function: &str) -> Vec<String> {
        let position = json!({ "line": 2, "character": "let _ = &kernels::".len() });
        let place = json!({ "textDocument": self.document, "position": position });
        let start = Instant::now();
        loop {
            let answer = self.request("textDocument/completion", place.clone());
            let items = answer["items"].as_array().into_iter().flatten();
            let offered = Vec::from_iter(items.map(|it| it["label"].as_str().unwrap().to_owned()));
            if offered.iter().any(|label| label == function) {
                return offered;
            }
            assert!(start.elapsed() < PATIENCE, "no {function} in {offered:?}");
            sleep(Duration::from_millis(300));
        }
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        loop {
            let mut message = self.receive();
            if message.get("method").is_none() {
                return message["result"].take();
            }
        }
    }

    fn send(&mut self, message: Value) {
        let text = message.to_string();
        let input = self.server.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            let read = self.messages.read_line(&mut header).unwrap();
            assert_ne!(read, 0, "rust-analyzer ended");
        }
        let length = header.trim().strip_prefix("Content-Length: ").unwrap();
        let mut text = vec![0; length.parse().unwrap()];
        self.messages.read_exact(&mut text).unwrap();
        serde_json::from_slice(&text).unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
#[ignore = "needs rust-analyzer"]
fn new_functions_are_offered_with_no_restart() {
    let package = Package::new(OBJECTS, "fill = {}");
    package.object("gfx1100", [like_saxpy("fill"), like_saxpy("scale")]);
    package.write("src/main.rs", PROGRAM);
    package.accept();
    let mut editor = Editor::open(&package);
    assert!(!editor.wait_for("fill").contains(&"scale".to_owned()));

    package.declare(OBJECTS, "scale = {}");
    package.accept();
    editor.save();
    assert!(!editor.wait_for("scale").contains(&"fill".to_owned()));
}

#[test]
fn a_crate_with_no_build_script_is_told_what_to_add() {
    let package = Package::saxpy();
    package.remove("build.rs");
    let said = String::from_utf8(run(&mut package.cargo("build")).stderr).unwrap();
    assert!(
        said.contains("fn main() { registry_build::audit(); }"),
        "{said}"
    );
}
