"""Measures what four habits cost a kernel, one job that a GPU loses, and a profile's own cost."""

import timeit

import ndgpu as nd
import numpy as np

SOURCE = """
KERNEL gather(const GLOBAL float* x, GLOBAL float* y, i32 stride) {
  y[GLOBAL_ID] = x[GLOBAL_ID * stride];
}

KERNEL banks(GLOBAL float* y, i32 stride) {
  GROUP_MEMORY float table[2048];
  for (i32 i = LOCAL_ID; i < 2048; i += GROUP_SIZE) table[i] = i;
  BARRIER;
  float sum = 0;
  for (i32 i = 0; i < 256; ++i) sum += table[LOCAL_ID % 32 * stride + i];
  y[GLOBAL_ID] = sum;
}

KERNEL branches(GLOBAL float* y, i32 run) {
  float it = y[GLOBAL_ID];
  if (GLOBAL_ID / run % 2 == 0) {
    for (i32 i = 0; i < 500; ++i) it = fma(it, it, -0.5f);
  } else {
    for (i32 i = 0; i < 500; ++i) it = fma(it, -it, 0.5f);
  }
  y[GLOBAL_ID] = it;
}

KERNEL crowded(const GLOBAL float* x, GLOBAL float* y, LOCAL char* ballast) {
  y[GLOBAL_ID] = x[GLOBAL_ID];
}
"""


def show(title: str, seconds: float) -> None:
    print(f"{title:<52}{1e6 * seconds:>10,.0f} us")


def main() -> None:
    nd.set_default_device(nd.devices()[0] if nd.default_device() == "cpu" else None)
    gather, banks, branches, crowded = (
        nd.Kernel(SOURCE, it) for it in ["gather", "banks", "branches", "crowded"]
    )
    size = 1 << (24 if nd.default_device().is_gpu else 16)
    x, y = nd.random.default_rng(0).random(32 * size, nd.float32), nd.zeros(size, nd.float32)
    for stride in (1, 32):
        show(
            f"neighbours read {stride} apart",
            nd.timeit(lambda it: gather(x, y, it, size=size), stride),
        )
    for stride in (1, 32):
        show(f"neighbours read group memory {stride} apart", nd.timeit(banks, y, stride))
    for run in (32, 1):
        show(f"runs of {run} work items branch alike", nd.timeit(branches, y, run))
    found = nd.resources(crowded)
    for ballast in (16, found.most_shared // 5 * 2 if found.cc else 32):
        share = (
            nd.occupancy(found.cc, 256, found.registers or 0, ballast).occupancy if found.cc else 0
        )
        seconds = nd.timeit(lambda it: crowded(x, y, it, size=size, block=256), ballast)
        show(
            f"a copy, with {ballast} bytes of group memory" + f" ({share:.0%})" * bool(share),
            seconds,
        )

    host = np.random.default_rng(0).random(4 * size, np.float32)
    show("x + 1, from and to NumPy", nd.timeit(lambda: np.asarray(nd.asarray(host) + 1)))
    out = np.empty_like(host)
    show("x + 1, in NumPy", min(timeit.repeat(lambda: np.add(host, 1, out=out), number=1)))
    small = host[:1000]
    show("the sum of 1,000, from NumPy", nd.timeit(lambda: float(nd.asarray(small).sum())))
    show("the sum of 1,000, in NumPy", timeit.timeit(small.sum, number=1000) / 1000)

    part = x[: 9 * size // 4]
    show("a kernel", nd.timeit(lambda: part + 1))
    with nd.profile(quiet=True):
        show("the same, while it is profiled", nd.timeit(lambda: part + 1))


if __name__ == "__main__":
    main()
