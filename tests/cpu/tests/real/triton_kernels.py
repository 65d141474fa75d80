"""Compiles the kernels that triton.rs runs. Usage: triton_kernels.py PROCESSOR FP8_TYPE FOLDER

For each it writes NAME.hsaco, and NAME.lds with the bytes of dynamic LDS that it needs.
"""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def product(a: tl.tensor, b: tl.tensor, c: tl.tensor, depth: tl.tensor) -> None:
    rows = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]
    columns = tl.arange(0, 64)[None, :]
    total = tl.zeros((64, 64), c.dtype.element_ty)
    for start in range(0, depth, 64):
        steps = start + tl.arange(0, 64)
        left = tl.load(a + rows * depth + steps[None, :])
        right = tl.load(b + steps[:, None] * 64 + columns)
        total = tl.dot(left, right, total, "ieee", out_dtype=total.dtype)
    tl.store(c + rows * 64 + columns, total)


@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, width: tl.tensor) -> None:
    inside = tl.arange(0, 1024) < width
    at = tl.program_id(0) * width + tl.arange(0, 1024)
    row = tl.load(x + at, inside, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers), inside)


@triton.jit
def layer_norm(
    x: tl.tensor,
    weights: tl.tensor,
    biases: tl.tensor,
    out: tl.tensor,
    width: tl.tensor,
) -> None:
    columns = tl.arange(0, 1024)
    inside = columns < width
    at = tl.program_id(0) * width + columns
    row = tl.load(x + at, inside, 0).to(tl.float32)
    centered = tl.where(inside, row - tl.sum(row) / width, 0)
    normalized = centered / tl.sqrt(tl.sum(centered * centered) / width + 1e-5)
    scaled = normalized * tl.load(weights + columns, inside)
    tl.store(out + at, scaled + tl.load(biases + columns, inside), inside)


@triton.jit
def scan(x: tl.tensor, out: tl.tensor, length: tl.tensor) -> None:
    at = tl.arange(0, 1024)
    tl.store(out + at, tl.cumsum(tl.load(x + at, at < length, 0)), at < length)


@triton.jit
def atomics(
    x: tl.tensor, bins: tl.tensor, sums: tl.tensor, counts: tl.tensor, top: tl.tensor
) -> None:
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    values, places = tl.load(x + at), tl.load(bins + at)
    tl.atomic_add(sums + places, values)
    tl.atomic_add(counts + places, 1)
    tl.atomic_max(top, tl.max(values))


@triton.jit
def locked_sum(x: tl.tensor, total: tl.tensor, lock: tl.tensor) -> None:
    at = tl.arange(0, 256)
    row = tl.load(x + tl.program_id(0) * 256 + at)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + at, tl.load(total + at) + row)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def attention(q: tl.tensor, k: tl.tensor, v: tl.tensor, out: tl.tensor) -> None:
    rows = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]
    head = tl.arange(0, 64)
    queries = tl.load(q + rows * 64 + head[None, :])
    top = tl.full((64, 1), -float("inf"), tl.float32)
    total = tl.zeros((64, 1), tl.float32)
    result = tl.zeros((64, 64), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * 64, 32):
        seen = start + tl.arange(0, 32)
        keys = tl.load(k + seen[None, :] * 64 + head[:, None])
        scores = tl.dot(queries, keys) / 8
        scores = tl.where(seen[None, :] <= rows, scores, -float("inf"))
        new_top = tl.maximum(top, tl.max(scores, 1, keep_dims=True))
        shares, fading = tl.exp(scores - new_top), tl.exp(top - new_top)
        values = tl.load(v + seen[:, None] * 64 + head[None, :])
        result = tl.dot(shares.to(tl.float16), values, result * fading)
        total = total * fading + tl.sum(shares, 1, keep_dims=True)
        top = new_top
    tl.store(out + rows * 64 + head[None, :], result / total)


def main(processor: str, fp8: str, folder: str) -> None:
    target = GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32)
    for name, function, signature in [
        ("product_f16", product, "*fp16 *fp16 *fp32 i32"),
        ("product_bf16", product, "*bf16 *bf16 *fp32 i32"),
        ("product_f32", product, "*fp32 *fp32 *fp32 i32"),
        ("product_i8", product, "*i8 *i8 *i32 i32"),
        ("product_fp8", product, f"*{fp8} *{fp8} *fp32 i32"),
        ("softmax", softmax, "*fp32 *fp32 i32"),
        ("layer_norm", layer_norm, "*fp16 *fp16 *fp16 *fp16 i32"),
        ("scan", scan, "*i32 *i32 i32"),
        ("atomics", atomics, "*fp32 *i32 *fp32 *i32 *fp32"),
        ("locked_sum", locked_sum, "*i32 *i32 *i32"),
        ("attention", attention, "*fp16 *fp16 *fp16 *fp16"),
    ]:
        types = dict(zip(function.arg_names, signature.split()))
        # What Triton's launcher would find of these arguments. It allows wide and buffer loads.
        hints = {}
        for index, (argument, kind) in enumerate(types.items()):
            if kind.startswith("*"):
                hints[(index,)] = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
            elif argument == "depth":
                hints[(index,)] = [["tt.divisibility", 16]]
        kernel = triton.compile(ASTSource(function, types, {}, hints), target=target)
        Path(folder, f"{name}.hsaco").write_bytes(kernel.asm["hsaco"])
        Path(folder, f"{name}.lds").write_text(str(kernel.metadata.shared))


if __name__ == "__main__":
    main(*sys.argv[1:])
