//! Writes the C++ that lists a source's kernels and variables.

use cpp_demangle::{DemangleOptions, Symbol};
use registry_formats::code_object::{AmdKernel, CodeObject};

use super::{CompileError, Unit};

/// The namespace of `table.h`. What we write stands outside it, as it names the user's types.
const OURS: &str = "kernel_registry";

/// A `kernel_registry::Table`, to be compiled after the source that it describes.
#[derive(Hash)]
pub(super) struct Table {
    pub symbol: String,
    pub text: String,
    pub wave_size: u32,
    pub variables: Vec<Variable>,
}

/// A `__device__` variable. The table refers to a weak placeholder, which stays null if the host
/// build has no such variable, as when it is declared only for the GPU.
#[derive(Hash)]
pub(super) struct Variable {
    pub placeholder: String,
    pub symbol: String,
    pub size: u64,
}

impl Table {
    pub(super) fn new(
        unit: &Unit,
        symbol: String,
        next: Option<String>,
    ) -> Result<Self, CompileError> {
        let object =
            CodeObject::parse(unit.object).map_err(|error| fault(unit, error.to_string()))?;
        let wave_size = object
            .kernels
            .first()
            .map_or(object.target.wave_size(), |kernel| kernel.wave_size);
        let kernel_rows = kernel_rows(unit, &object)?;

        let mut text = String::new();
        let mut variables = Vec::new();
        let mut variable_rows = Vec::new();
        for (index, global) in object.globals.iter().enumerate() {
            let placeholder = format!("{OURS}_variable_{index}");
            let size = global.size;
            text += &format!("extern \"C\" char {placeholder}[] __attribute__((weak));\n");
            variable_rows.push(format!(
                "{{{}, {placeholder}, {size}}}",
                literal(global.name)
            ));
            variables.push(Variable {
                placeholder,
                symbol: global.name.to_owned(),
                size,
            });
        }
        let path_rows = unit
            .object_paths
            .iter()
            .map(|path| literal(path))
            .collect::<Vec<_>>();
        let lists = [
            list(&mut text, "Path", &path_rows),
            list(&mut text, "Kernel", &kernel_rows),
            list(&mut text, "Variable", &variable_rows),
        ];
        let lists = lists.join(", ");
        if let Some(next) = &next {
            text += &format!("extern \"C\" const {OURS}::Table {next};\n");
        }
        let next = next.map_or("nullptr".to_owned(), |next| format!("&{next}"));
        text += "extern \"C\" __attribute__((visibility(\"default\")))\n";
        let fields = format!("{lists}, {wave_size}, {OURS}::warp_size, {next}");
        text += &format!("const {OURS}::Table {symbol} = {{{fields}}};\n");
        Ok(Self {
            symbol,
            text,
            wave_size,
            variables,
        })
    }
}

fn fault(unit: &Unit, cause: String) -> CompileError {
    CompileError::new(format!("`{}`: {cause}", unit.source))
}

fn kernel_rows(unit: &Unit, object: &CodeObject) -> Result<Vec<String>, CompileError> {
    let mut rows = Vec::new();
    for name in &unit.kernels {
        let Some(kernel) = object.kernel(name) else {
            let cause = format!("its code for {} has no kernel `{name}`", object.target);
            let fix = "for the CPU device, define the kernel for the first of `targets`";
            return Err(fault(unit, cause).with_fix(fix));
        };
        let Some(row) = kernel_row(kernel) else {
            let cause =
                format!("cannot tell from the symbol `{name}` how to call the kernel in C++");
            let fix = "for the CPU device, call its code from an `extern \"C\"` kernel";
            return Err(fault(unit, cause).with_fix(fix));
        };
        rows.push(row);
    }
    Ok(rows)
}

/// Defines an array, and returns the `List` of it.
fn list(text: &mut String, element: &str, rows: &[String]) -> String {
    if rows.is_empty() {
        return "{}".to_owned();
    }
    let name = format!("{OURS}_{element}s");
    *text += &format!(
        "const {OURS}::{element} {name}[] = {{\n{}\n}};\n",
        rows.join(",\n")
    );
    format!("{{{name}, {}}}", rows.len())
}

fn kernel_row(kernel: &AmdKernel) -> Option<String> {
    let mut entry = function_pointer(kernel.name)?;
    for arg in kernel.explicit_args() {
        entry += &format!(", {OURS}::Slot<{}, {}>", arg.offset, arg.size);
    }
    let symbol = literal(kernel.name);
    let size = kernel.explicit_size();
    Some(format!("{{{symbol}, {OURS}::Entry<{entry}>::run, {size}}}"))
}

/// A C++ expression for the function that has this symbol.
fn function_pointer(symbol: &str) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return Some(format!("{OURS}::only_kernel({symbol})"));
    }
    // A `static` kernel may carry a suffix that makes it unique.
    let parsed = Symbol::new(symbol.split('.').next()?).ok()?;
    let name = spell(&parsed, DemangleOptions::new().no_params())?;
    let whole = spell(&parsed, DemangleOptions::new())?;
    Some(format!(
        "{OURS}::overload<void{}>({name})",
        whole.strip_prefix(&name)?
    ))
}

/// A function's name as the source file itself would write it.
fn spell(symbol: &Symbol<&str>, options: DemangleOptions) -> Option<String> {
    let text = symbol
        .demangle_with_options(&options.no_return_type())
        .ok()?;
    Some(text.replace("(anonymous namespace)::", ""))
}

/// A C++ string literal that holds `text`.
fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' | ..b' ' | 0x7f.. => escaped += &format!("\\{byte:03o}"),
            _ => escaped.push(char::from(byte)),
        }
    }
    format!("\"{escaped}\"")
}
