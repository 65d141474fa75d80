//! `prebuilt` objects must follow from today's sources.

use test_operations::Operation;

use crate::package::Package;

const KEYS: &str = r#"targets = ["gfx1100"]
sources.fill = { files = ["src/*.hip"], flags = ["-DVALUE=1"], prebuilt = "prebuilt" }"#;
const KERNEL: &str = r#"fill = { args = ["out: *mut f32"] }"#;
const SOURCE: &str = "#include <hip/hip_runtime.h>\n#include \"value.h\"\n\
    extern \"C\" __global__ void fill(float* out) { *out = value; }\n\
    extern \"C\" __global__ void other(int* out) { *out = 0; }\n";
const HEADER: &str = "constexpr float value = VALUE;\n";
const STALE: [&str; 1] = ["error[stale-prebuilt]"];

#[test]
#[ignore = "needs clang"]
fn any_change_to_what_they_were_built_from_makes_them_stale() {
    let package = Package::new(KEYS, KERNEL);
    let restore = || {
        package.declare(KEYS, KERNEL);
        package.write("src/fill.hip", SOURCE);
        package.write("src/value.h", HEADER);
    };
    restore();
    assert_eq!(package.codes(Operation::Accept { prune: false }), STALE);
    let built = package.run(Operation::Prebuild);
    assert_eq!(
        built.written,
        [
            "prebuilt/gfx1100/fill.hsaco",
            "prebuilt/gfx1100/fill.lines",
            "kernels.lock"
        ],
        "{built}"
    );

    package.write("src/fill.hip", SOURCE.replace('\n', "\r\n"));
    assert_eq!(package.codes(Operation::Build), [""; 0]);
    assert!(package.accept().written.is_empty());

    // The objects are stripped, and the lock has their types.
    package.declare(KEYS, &KERNEL.replace("f32", "u32"));
    assert_eq!(package.codes(Operation::Build), ["error[pointee-type]"]);

    let changes: [&dyn Fn(); 7] = [
        &|| package.write("src/fill.hip", SOURCE.replace("= value", "= -value")),
        &|| package.write("src/value.h", HEADER.replace("VALUE", "2")),
        &|| package.declare(&KEYS.replace("VALUE=1", "VALUE=2"), KERNEL),
        &|| package.declare(&KEYS.replace("gfx1100", "gfx1201"), KERNEL),
        &|| package.declare(&KEYS.replace("= \"prebuilt\"", "= \"elsewhere\""), KERNEL),
        &|| package.declare(KEYS, &format!("{KERNEL}\nother = {{}}")),
        &|| package.write("prebuilt/gfx1100/fill.hsaco", "swapped"),
    ];
    for (index, change) in changes.iter().enumerate() {
        restore();
        change();
        assert_eq!(package.codes(Operation::Build), STALE, "change {index}");
        assert_eq!(
            package.codes(Operation::Accept { prune: false }),
            STALE,
            "change {index}"
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn sources_compiled_in_the_build_pin_only_their_signatures() {
    let package = Package::new(&KEYS.replace(r#", prebuilt = "prebuilt""#, ""), KERNEL);
    package.write("src/fill.hip", SOURCE);
    package.write("src/value.h", HEADER);
    package.accept();
    package.write("src/value.h", HEADER.replace("VALUE", "2"));
    assert_eq!(package.codes(Operation::Build), [""; 0]);

    package.write(
        "src/fill.hip",
        SOURCE.replace("float* out", "float* out, int"),
    );
    assert_eq!(
        package.codes(Operation::Build),
        ["error[signature-changed]", "error[arg-count]"]
    );
    package.write("src/fill.hip", "this is not HIP");
    assert_eq!(package.codes(Operation::Docs), [""; 0]);
    assert!(package.refusal().contains("src/fill.hip:1:1: error"));
}
