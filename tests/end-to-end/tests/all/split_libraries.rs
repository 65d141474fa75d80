//! A split library among the `objects`, where only its dead bytes could be read.

use test_builders::{CodeObject, Kernel, SplitLibrary, bundle};
use test_operations::Operation;

use crate::package::Package;

const LIBRARY: &str = "libk.so";

#[test]
fn a_split_library_is_refused_even_if_its_dead_bytes_are_pinned() {
    let package = Package::new("objects = ['libk.so']", "k = {}");
    let code = bundle(&[(
        "gfx1100",
        &CodeObject::new("gfx1100").kernel(Kernel::new("k")).build(),
    )]);
    package.write(LIBRARY, &code);
    package.accept();
    let library = SplitLibrary::new(LIBRARY, &["k.kpack"]);
    let without_dead_bytes = library.elf();
    package.write(LIBRARY, library.dead_bytes(&code).elf());
    assert_eq!(package.codes(Operation::Build), ["error[invalid-binary]"]);
    assert!(package.refusal().contains("is a split library"));

    package.write(LIBRARY, without_dead_bytes);
    assert!(
        package
            .codes(Operation::Build)
            .contains(&"error[invalid-binary]".to_owned())
    );
    assert!(
        package
            .refusal()
            .contains("`cargo kernels add` or `cargo kernels extract`")
    );
}
