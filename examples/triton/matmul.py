"""Compiles a Triton kernel for two AMD GPUs. It needs `pip install triton`, and no GPU.

Run it with the folder to write to, and then pin the result:

    python3 matmul.py kernels
    cargo kernels accept
"""

import json
import os
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

# Each target with its wave size, and the step along `k` that is chosen for it.
TARGETS = [("gfx942", 64, 32), ("gfx1100", 32, 64)]

SIGNATURE = {
    "a": "*fp32",
    "b": "*fp32",
    "c": "*fp32",
    "m": "i32",
    "n": "i32",
    "k": "i32",
    "TILE": "constexpr",
    "STEP": "constexpr",
}


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TILE: tl.constexpr,
    STEP: tl.constexpr,
) -> None:
    """Each program works out one tile of `c = a @ b`. All three are stored by rows."""
    rows = (tl.program_id(0) * TILE + tl.arange(0, TILE))[:, None]
    columns = (tl.program_id(1) * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, STEP):
        inner = start + tl.arange(0, STEP)
        across = inner[None, :]
        down = inner[:, None]
        left = tl.load(a + rows * k + across, (rows < m) & (across < k), 0.0)
        right = tl.load(b + down * n + columns, (down < k) & (columns < n), 0.0)
        # By default Triton rounds the factors to 11 bits on gfx942 (tf32).
        total += tl.dot(left, right, input_precision="ieee")
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


def compile_into(folder: Path, target: str, wave_size: int, step: int) -> None:
    """Writes the object, the JSON that says how to launch it, and the IR with its types."""
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(3)}
    source = ASTSource(matmul, SIGNATURE, {"TILE": 32, "STEP": step}, aligned)
    kernel = triton.compile(source, target=GPUTarget("hip", target, wave_size))

    metadata = json.loads(Path(kernel.metadata_group["matmul.json"]).read_text())
    del metadata["extern_libs"]  # paths of the machine that compiled it
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "matmul.hsaco").write_bytes(kernel.asm["hsaco"])
    (folder / "matmul.json").write_text(json.dumps(metadata) + "\n")
    (folder / "matmul.ttir").write_text(kernel.asm["ttir"])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    # Line tables would put this file's path into the objects.
    os.environ.setdefault("TRITON_DISABLE_LINE_INFO", "1")
    for target, wave_size, step in TARGETS:
        compile_into(Path(sys.argv[1]) / target, target, wave_size, step)


if __name__ == "__main__":
    main()
