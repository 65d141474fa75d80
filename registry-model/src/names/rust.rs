//! The names of generated Rust items.

/// Words that cannot name an item even as raw identifiers, or that would hide a primitive type.
const RESERVED: &[&str] = &[
    "self", "Self", "super", "crate", "str", "char", "bool", "f32", "f64", "usize", "u8", "u16",
    "u32", "u64", "u128", "isize", "i8", "i16", "i32", "i64", "i128",
];

/// Whether `text` is an ASCII identifier. It may still be a keyword.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && text != "_"
}

/// Whether the macro can call a function and a type `name`.
pub fn can_name_kernel(name: &str) -> bool {
    is_identifier(name) && !RESERVED.contains(&name)
}

/// The name of the static that holds the row of the kernel `name`: `VECTOR_ADD` for `vectorAdd`.
pub fn static_name(name: &str) -> String {
    let upper = snake_case(name).to_ascii_uppercase();
    // The launch function has the kernel's own name, so the static needs another.
    if upper == name {
        upper + "_KERNEL"
    } else {
        upper
    }
}

/// `vector_add` for `vectorAdd`.
pub fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut after_lower_case = false;
    for c in name.chars() {
        if after_lower_case && c.is_ascii_uppercase() {
            snake.push('_');
        }
        after_lower_case = c.is_ascii_lowercase();
        snake.push(c.to_ascii_lowercase());
    }
    snake
}

/// A C type's name as Rust would spell it: `BlurParams` for `blur_params`, `PairInt` for `Pair<int>`.
pub fn rust_type_name(c_name: &str) -> String {
    let mut name = String::new();
    for word in c_name.split(|c: char| !c.is_ascii_alphanumeric()) {
        if let Some((initial, rest)) = word.split_at_checked(1) {
            name += &initial.to_ascii_uppercase();
            name += rest;
        }
    }
    if name == "Self" || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert_str(0, "Type");
    }
    name
}
