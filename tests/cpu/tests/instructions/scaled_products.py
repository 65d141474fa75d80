"""Compiles the products that triton.rs runs, for gfx950.

Usage: scaled_products.py FOLDER NAME...
A name such as e4m3-e2m1-16-4 gives the factors' formats, the instruction's size and the waves.
For each it writes NAME.hsaco, and NAME.lds with the bytes of dynamic LDS that it needs.
"""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def product(
    a: tl.tensor,
    a_scales: tl.tensor,
    b: tl.tensor,
    b_scales: tl.tensor,
    c: tl.tensor,
    a_format: tl.constexpr,
    b_format: tl.constexpr,
) -> None:
    """32 x 128 times 128 x 32. B lies row by row, so it is transposed on its way through LDS."""
    a_bytes: tl.constexpr = 64 if a_format == "e2m1" else 128
    b_bytes: tl.constexpr = 64 if b_format == "e2m1" else 128
    lines = tl.arange(0, 32)
    scales_at = lines[:, None] * 4 + tl.arange(0, 4)[None, :]
    left = tl.load(a + lines[:, None] * a_bytes + tl.arange(0, a_bytes)[None, :])
    right = tl.load(b + tl.arange(0, b_bytes)[:, None] * 32 + lines[None, :])
    left_scales, right_scales = (
        tl.load(a_scales + scales_at),
        tl.load(b_scales + scales_at),
    )
    total = tl.dot_scaled(left, left_scales, a_format, right, right_scales, b_format)
    tl.store(c + lines[:, None] * 32 + lines[None, :], total)


def main() -> None:
    folder = Path(sys.argv[1])
    for name in sys.argv[2:]:
        a_format, b_format, size, waves = name.split("-")
        formats = {"a_format": a_format, "b_format": b_format}
        signature = dict.fromkeys(["a", "a_scales", "b", "b_scales"], "*u8")
        signature |= {"c": "*fp32"} | dict.fromkeys(formats, "constexpr")
        aligned = {(index,): [["tt.divisibility", 16]] for index in range(5)}
        kernel = triton.compile(
            ASTSource(product, signature, formats, aligned),
            target=GPUTarget("hip", "gfx950", 64),
            options={"num_warps": int(waves), "matrix_instr_nonkdim": int(size)},
        )
        (folder / f"{name}.hsaco").write_bytes(kernel.asm["hsaco"])
        (folder / f"{name}.lds").write_text(str(kernel.metadata.shared))


main()
