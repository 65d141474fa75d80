//! Random kernels, full of what could mislead an analysis. No claim may contradict the source, be it
//! read from AMD's code or from PTX.

mod amd;
mod ptx;

use std::fmt::Write;

use fastrand::Rng;
use registry_machine_code::{Claim, Kind};
use registry_model::layout::Place;

use crate::objects::{READ, WRITTEN};

const PRELUDE: &str = r#"
#define BITS(x) __builtin_bit_cast(int, x)
#define FLOAT(x) __builtin_bit_cast(float, x)
#define SYNC asm volatile("" ::: "memory")
#define SWAP(a, b) { auto kept = a; a = b; b = kept; }
#define DEVICE __attribute__((device))
typedef float float2 __attribute__((ext_vector_type(2)));
typedef float float3 __attribute__((ext_vector_type(3)));
typedef _Float16 half2 __attribute__((ext_vector_type(2)));
typedef _Float16 half3 __attribute__((ext_vector_type(3)));
DEVICE char pool[1 << 20];
DEVICE __attribute__((noinline)) float scaled(const float* p, float a, int i) { return p[i] * a; }
DEVICE __attribute__((noinline)) char* somewhere(int i) { return pool + i; }
"#;

/// The letter by which statements ask for a type, the type, its size, and what it may be claimed
/// to be if no statement writes through it.
const TYPES: [(char, &str, u32, Kind); 12] = [
    ('b', "unsigned char", 1, Kind::Integer),
    ('s', "short", 2, Kind::Integer),
    ('n', "int", 4, Kind::Integer),
    ('u', "unsigned", 4, Kind::Integer),
    ('l', "long", 8, Kind::Integer),
    ('z', "unsigned long", 8, Kind::Integer),
    ('h', "_Float16", 2, Kind::F16),
    ('f', "float", 4, Kind::F32),
    ('d', "double", 8, Kind::F64),
    ('p', "float*", 8, READ),
    ('c', "char*", 8, READ),
    ('t', "char**", 8, READ),
];

/// `$f` is any argument of that type, and `$P` a pointer that the statement may write through.
/// `i` is the thread's index; `x`, `k`, `y` and `q` carry values between statements.
const STATEMENTS: &[&str] = &[
    // Plain uses.
    "x = x * $f + $p[i];",
    "if (i < $n) $P[i] = x;",
    "if (i < $z) $P[i * $l] = x * $d;",
    "k = k * $u + $n;",
    "x += (_Float16)x * $h;",
    "if (k < $s) k *= $b;",
    "k += k / $n + i % $u + k / $l;",
    "y = y * $d + $f; k += (long)$d;",
    "$P[i] = $f;",
    "__hip_atomic_fetch_add((int*)$P, $n, 0, 4);",
    // Floats in bit operations and in integer arithmetic.
    "$P[i] = -$f; x += __builtin_fabsf($f) + __builtin_copysignf(x, $f);",
    "k += __builtin_signbit($f) ? 3 : __builtin_isnan($d) + __builtin_isinf($f);",
    "k += __builtin_signbit($d) + __builtin_signbit((float)$h); y += -$d;",
    "{ unsigned w = BITS($f); ((short*)$P)[i] = w + 0x7fff + (w >> 16 & 1) >> 16; }",
    "((__bf16*)$P)[i] = (__bf16)$f;",
    "$P[i] = FLOAT(BITS($f) + 1);",
    "{ int w = BITS($f); __atomic_fetch_max((int*)$P, k > w ? k : w, 0); }",
    "x += (float)BITS($f) * 1.1920929e-7f;",
    "k += (BITS($f) >> 23 & 255) < 100;",
    "k += (unsigned)BITS($f) > 0x7f800000u;",
    "x += FLOAT((k << 23) + BITS($f));",
    "((_Float16*)$P)[i] = (_Float16)$d;",
    // Integers in float instructions.
    "x = __builtin_ldexpf(x, $n) + __builtin_amdgcn_classf(x, $u);",
    "y = __builtin_ldexp(y, $n); x += $u + (float)$l;",
    // Instructions that name more than they read.
    "((float2*)$P)[i] = ((float2*)$p)[i] * $f;",
    "((float3*)$P)[i] = ((float3*)$p)[i] * $f + $f;",
    "((half2*)$P)[i] = ((half2*)$p)[i] * $h;",
    "((half3*)$P)[i] = ((half3*)$p)[i] * $h + $h;",
    "{ half2 pair = {$h, $h}; ((half2*)$P)[i] = pair; }",
    "k = i * k + $n;",
    "((short*)$P)[i] = $s * $s + k; $C[i] = $b * $b;",
    // Sums in which either term could be the pointer.
    "$C[$z + i] = $c[$l + i];",
    // `a[b - a]` is `*b`.
    "$C[$C - $c + i] = 1;",
    "$C[$t[i] - $c] = 1;",
    "$t[i][$z] = 1;",
    "$t[i][$c - $c] = 1;",
    "pool[$z + i] = 1;",
    "somewhere(i)[$z] = 1;",
    "{ lds[i & 255] = k; char* base = k & 1 ? lds : pool; k += base[$z]; }",
    "{ char own[64] = {}; own[k & 63] = 1; char* volatile base = own; k += base[$z]; }",
    "$C[(unsigned long)$c & 15] = 1;",
    "*(char*)((unsigned long)($C + $z) & ~15ul) = 1;",
    // Pointers that are compared, and not dereferenced.
    "for (float* at = $p + i; at < $p; at += 256) x += *at;",
    "k += $c + i < $c; k += $p != 0;",
    "k += $p - $p;",
    // Another statement may load this pointer again, and write through it.
    "$T[i] = $C + (long)i * $n;",
    // Paths that do not agree.
    "($n ? $P : $P)[i] = (i & 1 ? $p : $p)[i];",
    "{ int c = $n; float* to = c ? $P : $p; x += to[i]; SYNC; if (c) to[i + 1] = x; }",
    "{ int c = k & 1; float* to = $p; if (c) to = $P + k; x += to[i]; SYNC; if (c) *to = x; }",
    "{ int c = k & 1; float* to = $P + k; if (c) to = $p + i; x += *to; SYNC; if (!c) *to = x; }",
    "{ int c = k & 2; int w = c ? BITS($f) : $n; SYNC; if (c) x *= FLOAT(w); else k *= w; }",
    "{ float* to = $n ? $P + i : 0; SYNC; if (to) *to = x; }",
    "{ float *a = $P, *b = $P; for (int j = 0; j < $n; j++) { a[i] = b[j]; SWAP(a, b); } }",
    "q = $p + k;",
    "x += q[i];",
    // Calls, indexed registers, and scalars that are spilled.
    "x += scaled($p, $f, i) * $f;",
    "{ float row[8] = {$f, x, $f, 1, x * x}; row[$n & 7] = x; x += row[$u & 7]; }",
    "asm volatile(\"\" ::: MANY_SCALARS);",
];

struct Argument {
    letter: char,
    c_type: &'static str,
    offset: u32,
    size: u32,
    truth: Kind,
    is_named: bool,
}

impl Argument {
    fn place(&self) -> Place {
        Place {
            offset: self.offset,
            size: self.size,
        }
    }
}

/// A kernel's source, and the truth about its arguments.
struct RandomKernel {
    arguments: Vec<Argument>,
    in_struct: bool,
    source: String,
}

impl RandomKernel {
    fn new(name: &str, rng: &mut Rng) -> Self {
        let mut kernel = Self {
            arguments: arguments(rng),
            in_struct: rng.bool(),
            source: String::new(),
        };
        let mut declarations = Vec::new();
        for argument in &kernel.arguments {
            declarations.push(format!("{} at{}", argument.c_type, argument.offset));
        }
        let mut parameters = declarations.join(", ");
        let mut source = String::new();
        if kernel.in_struct {
            writeln!(
                source,
                "struct {name}_t {{ {}; }};",
                declarations.join("; ")
            )
            .unwrap();
            parameters = format!("{name}_t all");
        }
        writeln!(
            source,
            "extern \"C\" __attribute__((global)) void {name}({parameters}) {{"
        )
        .unwrap();
        source += "__attribute__((shared)) char lds[256];\n";
        source +=
            "int i = __builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();\n";
        source += &kernel.fill_in(
            "float x = i; int k = i ^ 5; double y = 1; float* q = $p;\n",
            rng,
        );
        for _ in 0..rng.usize(1..7) {
            source += &kernel.statement(rng, 0);
        }
        source += &kernel.fill_in("$P[i] = x + k + y;\n}\n", rng);
        kernel.source = source;
        kernel
    }

    fn statement(&mut self, rng: &mut Rng, depth: u32) -> String {
        let shape = match rng.u32(..if depth < 2 { 12 } else { 1 }) {
            1 => "if (k & 4) {\n@@}\n",
            2 => "if (i & 1) {\n@} else {\n@}\n",
            3 => "if ($n == 3) {\n@} else {\n@}\n",
            4 => "for (int j = 0; j < $n; j++) {\n@@}\n",
            _ => return self.fill_in(rng.choice(STATEMENTS).unwrap(), rng) + "\n",
        };
        let mut text = self.fill_in(shape, rng);
        while text.contains('@') {
            text = text.replacen('@', &self.statement(rng, depth + 1), 1);
        }
        text
    }

    fn fill_in(&mut self, template: &str, rng: &mut Rng) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let letter = piece.chars().next().unwrap();
            let mut choices: Vec<_> = self.arguments.iter_mut().collect();
            choices.retain(|argument| argument.letter == letter.to_ascii_lowercase());
            let argument = rng.choice(choices).unwrap();
            argument.is_named = true;
            if letter.is_ascii_uppercase() {
                argument.truth = WRITTEN;
            }
            let owner = if self.in_struct { "all." } else { "" };
            write!(text, "{owner}at{}{}", argument.offset, &piece[1..]).unwrap();
        }
        text
    }

    fn allows(&self, claim: &Claim) -> bool {
        let holds_start = |a: &&Argument| (a.offset..a.offset + a.size).contains(&claim.offset);
        let Some(argument) = self.arguments.iter().find(holds_start) else {
            return false;
        };
        let is_exact = (claim.offset, claim.size) == (argument.offset, argument.size);
        let is_inside = claim.offset + claim.size <= argument.offset + argument.size;
        match (claim.kind, argument.truth) {
            (Kind::Integer, Kind::Integer) => is_inside || self.in_struct,
            (READ, WRITTEN) => is_exact,
            (kind, truth) => kind == truth && is_exact,
        }
    }
}

/// Each type at least once, and several pointers, in any order and aligned as C aligns them.
fn arguments(rng: &mut Rng) -> Vec<Argument> {
    let mut types = TYPES.to_vec();
    types.extend([TYPES[9], TYPES[9], TYPES[10], TYPES[10]]);
    for _ in 0..rng.usize(..10) {
        types.push(rng.choice(TYPES).unwrap());
    }
    rng.shuffle(&mut types);
    let mut arguments = Vec::new();
    let mut end: u32 = 0;
    for (letter, c_type, size, truth) in types {
        let offset = end.next_multiple_of(size);
        end = offset + size;
        arguments.push(Argument {
            letter,
            c_type,
            offset,
            size,
            truth,
            is_named: false,
        });
    }
    arguments
}

/// The source of `count` kernels, which are called `k0`, `k1` and so on, and the truth about each.
fn random_kernels(rng: &mut Rng, count: usize) -> (String, Vec<RandomKernel>) {
    let mut source = PRELUDE.to_owned();
    let mut kernels = Vec::new();
    for number in 0..count {
        let kernel = RandomKernel::new(&format!("k{number}"), rng);
        source += &kernel.source;
        kernels.push(kernel);
    }
    (source, kernels)
}
