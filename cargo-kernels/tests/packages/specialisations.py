"""Fills Triton's cache as a program would: with several builds of one kernel, and an odd one."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

TARGETS = [GPUTarget("hip", "gfx942", 64), GPUTarget("hip", "gfx1100", 32)]


@triton.jit
def scale(values: tl.tensor, n: tl.tensor, factor: tl.tensor) -> None:
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(values + at, tl.load(values + at, at < n) * factor, at < n)


@triton.jit
def odd(
    type: tl.tensor,
    table: tl.const,
    mask: tl.tensor,
    flag: tl.tensor,
    half: tl.tensor,
    pair: tl.tuple,
) -> None:
    tl.store(type, tl.load(table) + half, tl.load(mask) & flag)
    tl.store(pair[1], pair[0])


def main() -> None:
    aligned = {(0,): [["tt.divisibility", 16], ["tt.pointer_range", 32]]}
    types = {"values": "*fp32", "n": "i32", "factor": "fp32"}
    for target in TARGETS:
        for source in [
            ASTSource(scale, types, {}, aligned),
            ASTSource(scale, {**types, "values": "*fp16"}),
            ASTSource(scale, {**types, "n": "constexpr"}, {"n": 1}),
        ]:
            triton.compile(source, target=target)

    odd_types = ["*fp32", "*kbf16", "*i1", "u1", "fp16", ("i64", "*u64")]
    source = ASTSource(odd, dict(zip(odd.arg_names, odd_types, strict=True)))
    triton.compile(source, target=TARGETS[0])


if __name__ == "__main__":
    main()
