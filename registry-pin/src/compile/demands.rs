//! Finds in a source's optimised IR what its kernels demand, where their metadata does not tell.
//!
//! The answer is linked into the object, so that every reader of the object has it.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use registry_formats::code_object::{CodeObject, Demand};

/// The function of the device libraries that waits for the whole grid.
const GRID_BARRIER: &str = "__ockl_grid_sync";

/// A kernel, and a demand that it may have.
pub(super) struct Question<'a> {
    pub kernel: &'a str,
    pub demand: Demand,
}

/// What the object does not tell.
pub(super) fn open_questions<'a>(object: &CodeObject<'a>) -> Vec<Question<'a>> {
    let mut questions = Vec::new();
    for kernel in &object.kernels {
        for demand in Demand::ALL {
            if object.demands(kernel, demand).is_none() {
                let kernel = kernel.name;
                questions.push(Question { kernel, demand });
            }
        }
    }
    questions
}

/// Whether preprocessed HIP could have this demand. If not, it need not be compiled a second time.
pub(super) fn may_have(source: &str, demand: Demand) -> bool {
    let is_extern_shared = |statement: &str| {
        let words = statement.split(|c: char| !c.is_ascii_alphanumeric());
        let has = |wanted| words.clone().any(|word| word == wanted);
        has("extern") && has("shared")
    };
    match demand {
        Demand::DynamicLds => source.split([';', '{']).any(is_extern_shared),
        Demand::GridBarrier => source.contains(GRID_BARRIER),
    }
}

/// A linker script that adds the sections for those `questions` that `ir` answers with a yes. `None`
/// if there are none.
pub(super) fn linker_script(questions: &[Question<'_>], ir: &str) -> Option<String> {
    let module = Module::read(ir);
    let mut sections = String::new();
    for demand in Demand::ALL {
        let users = module.users_of(demand);
        let mut bytes = String::new();
        for question in questions {
            if question.demand == demand && users.contains(question.kernel) {
                for byte in question.kernel.bytes().chain([0]) {
                    _ = write!(bytes, "BYTE({byte}) ");
                }
            }
        }
        if !bytes.is_empty() {
            _ = writeln!(sections, "{} 0 (INFO) : {{ {bytes}}}", demand.section());
        }
    }
    (!sections.is_empty()).then(|| format!("SECTIONS {{\n{sections}}} INSERT AFTER .comment;\n"))
}

/// Which functions and variables of one module, as LLVM prints it, mention which.
#[derive(Default)]
struct Module<'a> {
    mentioned_by: HashMap<&'a str, Vec<&'a str>>,
    /// The arrays in LDS that have no length.
    dynamic_arrays: Vec<&'a str>,
}

impl<'a> Module<'a> {
    fn read(ir: &'a str) -> Self {
        let mut module = Self::default();
        let mut owner = None;
        for line in ir.lines() {
            let mut names = global_names(line);
            if line.starts_with("define ") || line.starts_with('@') {
                owner = names.next();
            } else if !line.starts_with(' ') {
                continue;
            }
            let Some(owner) = owner else {
                continue;
            };
            if line.starts_with('@') && line.contains(" addrspace(3) global [0 x ") {
                module.dynamic_arrays.push(owner);
            }
            for name in names {
                module.mentioned_by.entry(name).or_default().push(owner);
            }
        }
        module
    }

    /// All that reaches what has this demand.
    fn users_of(&self, demand: Demand) -> HashSet<&'a str> {
        let mut waiting = match demand {
            Demand::DynamicLds => self.dynamic_arrays.clone(),
            Demand::GridBarrier => vec![GRID_BARRIER],
        };
        let mut users = HashSet::new();
        while let Some(name) = waiting.pop() {
            if users.insert(name) {
                waiting.extend(self.mentioned_by.get(name).into_iter().flatten());
            }
        }
        users
    }
}

/// Each `@name` and `@"name"` of a line. An `@` within a string is none.
fn global_names(mut line: &str) -> impl Iterator<Item = &str> {
    let is_of_a_name = |c: char| c.is_ascii_alphanumeric() || "$._-".contains(c);
    std::iter::from_fn(move || {
        loop {
            let start = line.find(['@', '"'])?;
            let (is_name, rest) = (line[start..].starts_with('@'), &line[start + 1..]);
            let name;
            if !is_name {
                // LLVM writes a quote within a string as `\22`.
                line = rest.split_once('"')?.1;
                continue;
            } else if let Some(quoted) = rest.strip_prefix('"') {
                (name, line) = quoted.split_once('"')?;
            } else {
                let after = rest.trim_start_matches(is_of_a_name);
                (name, line) = rest.split_at(rest.len() - after.len());
            }
            return Some(name);
        }
    })
}
