"""GFLOP/s of an fp16 matrix product by WMMA and by MFMA, on one thread unless HSAPY_THREADS says otherwise.

    python -m benchmarks.matrix [--size N]

Needs clang with ROCm's device libraries. The peer is NumPy's f32 product, by its BLAS, on as many threads.
"""

import os

import click


@click.command()
@click.option("--size", default=1024, type=click.IntRange(min=128), help="A multiple of 128.")
def main(size):
    if size % 128:
        raise click.BadParameter("must be a multiple of 128", param_hint="--size")
    os.environ.setdefault("HSAPY_TIER", "optimised")
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ.setdefault("HSAPY_THREADS", "1")
    import numpy as np  # It reads its count of threads as it loads.

    from benchmarks.kernels.timing import one_round
    from benchmarks.matrix import products

    os.environ["HSAPY_AGENTS"] = products.AGENTS
    square = np.ones((2, size, size), "f4")
    launches = dict(products.checked_launches(size)) | {"NumPy, f32": lambda: square[0] @ square[1]}
    rounds = [{name: one_round(launch) for name, launch in launches.items()} for _ in range(3)]
    for name in launches:
        seconds = min(times[name] for times in rounds)
        print(f"{name:16}{seconds * 1e3:9.2f} ms{2 * size**3 / seconds / 1e9:8.1f} GFLOP/s")


main()
