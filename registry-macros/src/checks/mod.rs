//! Compile-time checks of the user's types, and generated structs.
