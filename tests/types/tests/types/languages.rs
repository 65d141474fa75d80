//! Kernels that rustc or Zig compiled, whose DWARF is not in the manner of C's.

use std::process::Command;

use registry_formats::code_object::CodeObject;
use registry_formats::types::TypeReader;
use registry_model::types::{Evidence, Source};
use test_support::{ScratchCrate, stdout_of};

use crate::evidence;
use crate::readers::joined;

#[test]
fn rusts_parameters_are_read_as_rustc_passes_them() {
    for (kernel, expected) in [
        (
            "pointers",
            "a: *const f32, b: *mut *const f32, c: *mut AtomicU32, d: *mut f32, e: *const void, \
             f: *mut void",
        ),
        (
            "pairs",
            "span_low: f32, span_high: f32, x_data_ptr: *const f32, x_length: u64, ?, ?, y: *mut f32",
        ),
        (
            "aggregates",
            "triple: *const Triple, lanes: *const [f32; 4], h: f16, maybe: union(8)",
        ),
    ] {
        let dwarf = evidence("rustc", kernel).remove(0);
        assert_eq!(dwarf.source, Source::Dwarf);
        assert_eq!(joined(&dwarf.args), expected);
    }
}

#[test]
fn a_pointer_in_an_enum_of_rusts_is_not_hidden_from_a_safe_launch() {
    let dwarf = evidence("rustc", "aggregates").remove(0);
    assert!(dwarf.caveat_on(3).unwrap().hides_pointer);
}

/// The entries that Zig 0.17 writes of `run(x: [*]addrspace(.global) const f32)` in `z.zig`.
const LIKE_ZIG: &str = r#"
define amdgpu_kernel void @run(ptr addrspace(1) %x) !dbg !3 { ret void, !dbg !8 }
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "z.zig", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "run", linkageName: "z.run", file: !1, type: !4, unit: !0,
  spFlags: DISPFlagDefinition | DISPFlagOptimized, retainedNodes: !{PARAMETERS})
!4 = !DISubroutineType(types: !{!9, !5})
!5 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "[*]addrspace(.global) const f32", baseType: !6, size: 64)
!6 = !DIBasicType(name: "f32", size: 32, encoding: DW_ATE_float)
!7 = !DILocalVariable(name: "x", arg: 1, scope: !3, type: !5)
!8 = !DILocation(line: 1, scope: !3)
!9 = !DIBasicType(name: "void", encoding: DW_ATE_signed)
"#;

fn dwarf_like_zigs(parameters: &str) -> Evidence {
    let folder = ScratchCrate::empty("like-zig");
    folder.write("z.ll", LIKE_ZIG.replace("PARAMETERS", parameters));
    let flags = "--target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib z.ll -o z.hsaco";
    let mut clang = Command::new("clang-22");
    stdout_of(clang.args(flags.split(' ')).current_dir(folder.root()));
    let bytes = std::fs::read(folder.root().join("z.hsaco")).unwrap();
    let object = CodeObject::parse(&bytes).unwrap();
    let evidence = TypeReader::new(&object).evidence(&object.kernels[0]);
    evidence.unwrap().remove(0)
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn zigs_parameters_are_read_and_their_absence_is_explained() {
    assert_eq!(joined(&dwarf_like_zigs("!7").args), "x: *const f32");
    let why = dwarf_like_zigs("").unread.unwrap();
    assert!(why.contains("`-O Debug`") && !why.contains("`-g`"), "{why}");
}

/// The first four are declared as CUDA's are.
const VECTORS: &str = "
struct float3 { float x, y, z; };
struct alignas(4) char4 { signed char x, y, z, w; };
struct alignas(16) longlong2 { long long x, y; };
struct ushort1 { unsigned short x; };
namespace own { struct double2 { double x, y; }; }
struct int2 { int first, second; };
__attribute__((global)) void k(float3* a, char4 b, longlong2 c, ushort1* d, own::double2* e, int2* f) {}
";

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn cudas_vectors_are_arrays_and_their_namesakes_are_not() {
    let folder = ScratchCrate::empty("cuda-vectors");
    folder.write("k.hip", VECTORS);
    let flags = "--offload-arch=gfx1100 --offload-device-only --no-gpu-bundle-output -nogpulib \
                 -nogpuinc -g -fstandalone-debug k.hip -o k.hsaco";
    let mut clang = Command::new("clang-22");
    stdout_of(clang.args(flags.split(' ')).current_dir(folder.root()));
    let bytes = std::fs::read(folder.root().join("k.hsaco")).unwrap();
    let object = CodeObject::parse(&bytes).unwrap();
    let evidence = TypeReader::new(&object).evidence(&object.kernels[0]);
    let evidence = evidence.unwrap();
    assert_eq!(
        joined(&evidence[0].args),
        "a: *mut [f32; 3], b: [char; 4], c: [i64; 2], d: *mut [u16; 1], e: *mut double2, f: *mut int2"
    );
    // A name alone cannot tell the last from CUDA's.
    assert_eq!(
        joined(&evidence[1].args),
        "*mut [f32; 3], [char; 4], [i64; 2], *mut [u16; 1], *mut double2, *mut [i32; 2]"
    );
}
