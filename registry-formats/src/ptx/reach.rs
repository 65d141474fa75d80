//! Digests of kernels together with the functions and variables of their module that they reach.

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use registry_model::digest::Sha256;

use super::{PtxKernel, Tokens, is_word};

/// What lies between definitions starts with none of these: the version, the target and the names
/// of source files.
const STARTS: [&[u8]; 13] = [
    b".visible",
    b".extern",
    b".weak",
    b".common",
    b".entry",
    b".func",
    b".global",
    b".const",
    b".shared",
    b".local",
    b".alias",
    b".pragma",
    b".section",
];

/// How the names start that compilers number by a function's place in its module.
const NUMBERED: [&[u8]; 2] = [b"$L__", b"__local_depot"];

/// A kernel, a function, a variable, or the declaration of one.
struct Definition<'a> {
    /// What it may define. With no names it bears on the whole module, as a `.pragma` does.
    names: Vec<&'a [u8]>,
    /// The other words in it that may be names.
    mentions: Vec<&'a [u8]>,
    /// The digest of its tokens, so that neither comments nor spacing count.
    digest: Sha256,
    /// Whether it is a function that other modules can call.
    is_exported_function: bool,
}

/// Digests that change whenever what a module's code does may have.
pub struct CodeDigests {
    /// One for each kernel.
    pub of_kernels: Vec<Sha256>,
    /// Those of the functions that it exports, and that none of its own kernels reaches.
    pub for_other_modules: Vec<Sha256>,
}

/// The digests of `module`, which has these `kernels`.
pub fn code_digests(module: &[u8], kernels: &[PtxKernel]) -> CodeDigests {
    let mut definitions: HashMap<&[u8], Vec<usize>> = HashMap::new();
    let mut all = Vec::new();
    let mut of_the_module = Vec::new();
    let mut text = Vec::new();
    let mut tokens = Tokens {
        text: module,
        at: 0,
    };
    while let first @ [_, ..] = tokens.next() {
        if !STARTS.contains(&first) {
            continue;
        }
        let definition = Definition::read(first, &mut tokens, &mut text);
        // Sections hold only debug information.
        if definition.names.is_empty() && first != b".section" {
            of_the_module.extend(definition.digest.0);
        }
        for &name in &definition.names {
            definitions.entry(name).or_default().push(all.len());
        }
        all.push(definition);
    }
    for definition in &mut all {
        (definition.mentions).retain(|name| definitions.contains_key(name));
    }

    let mut of_kernels = Vec::new();
    let mut is_reached = vec![false; all.len()];
    for kernel in kernels {
        let mut bytes = of_the_module.clone();
        let mut waiting = vec![kernel.name.as_bytes()];
        let mut seen = HashSet::new();
        if !definitions.contains_key(waiting[0]) {
            bytes.extend(Sha256::of(module).0);
        }
        while let Some(name) = waiting.pop() {
            for &index in definitions.get(name).into_iter().flatten() {
                if seen.insert(index) {
                    is_reached[index] = true;
                    bytes.extend(all[index].digest.0);
                    waiting.extend(all[index].names.iter().chain(&all[index].mentions));
                }
            }
        }
        of_kernels.push(Sha256::of(&bytes));
    }
    let mut for_other_modules = Vec::new();
    for (definition, is_reached) in all.iter().zip(is_reached) {
        if definition.is_exported_function && !is_reached {
            for_other_modules.push(definition.digest);
        }
    }
    CodeDigests {
        of_kernels,
        for_other_modules,
    }
}

impl<'a> Definition<'a> {
    /// Reads up to the `;` or the `}` that ends the definition whose `first` token was taken.
    /// `text` is only room to work in.
    fn read(first: &'a [u8], tokens: &mut Tokens<'a>, text: &mut Vec<u8>) -> Self {
        let (mut names, mut mentions) = (Vec::new(), Vec::new());
        first.clone_into(text);
        let mut numbers = HashMap::new();
        let mut depth = 0_usize;
        // A kernel's own `.pragma` stands before its body, and a variable's value may have braces.
        let (mut is_in_pragma, mut has_value) = (false, false);
        while let token @ [start, ..] = tokens.next() {
            text.push(b' ');
            if NUMBERED.iter().any(|prefix| token.starts_with(prefix)) && depth > 0 {
                let next = numbers.len();
                text.extend(format!("#{}", numbers.entry(token).or_insert(next)).as_bytes());
            } else {
                text.extend_from_slice(token);
            }
            match start {
                b'(' | b'[' | b'{' => depth += 1,
                b'}' if depth == 1 && !has_value => break,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                b'=' if depth == 0 => has_value = true,
                b';' if depth == 0 && !is_in_pragma => break,
                b';' => is_in_pragma = false,
                b'.' if depth == 0 => is_in_pragma = token == b".pragma",
                // Numbers and registers.
                b'0'..=b'9' | b'%' => {}
                _ if !is_word(*start) => {}
                _ if depth == 0 => names.push(token),
                _ => mentions.push(token),
            }
        }
        Self {
            names,
            mentions,
            digest: Sha256::of(text),
            is_exported_function: text.starts_with(b".visible .func"),
        }
    }
}
