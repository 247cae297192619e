"""The occupancy calculator, as a library and as a command."""

import ctypes
import json
from functools import partial

import helpers
import ndgpu as nd
import pytest
from requirements import import_required

TILE = """KERNEL tile(GLOBAL T* x, int n) {
  GROUP_MEMORY T t[1024];
  T own[64];
  for (int i = 0; i < n; ++i) own[i] = t[LOCAL_ID] = x[i];
  BARRIER;
  *x = t[n] + own[n / 2];
}"""


command = partial(helpers.command, "occupancy")


def test_the_command_gives_the_figures_and_what_to_cut(tmp_path):
    words = "--cc", "9.0", "--threads", 256, "--registers", 40, "--shared", 8192
    figures = json.loads(command(*words, "--json").stdout)
    assert (figures["active_blocks"], figures["occupancy"], figures["limit"]) == (
        6,
        0.75,
        "registers",
    )
    assert "cut registers to 32" in command(*words).stdout
    import_required("matplotlib")
    assert command(*words, "--plot", tmp_path / "my plot.svg").returncode == 0
    assert (tmp_path / "my plot.svg").read_text().count('id="axes_') == 3


@pytest.mark.parametrize(
    "block", [(256, 40, 8192), (128, 32, 60_000), (96, 200, 30_000), (700, 16, 0)]
)
def test_each_cut_is_the_least_that_gains_a_block(block):
    it = nd.occupancy("sm_86", *block)
    cuts = it.cut_threads_to, it.cut_registers_to, it.cut_shared_to
    after = [old if cut is None else cut for old, cut in zip(block, cuts, strict=True)]
    assert nd.occupancy(8.6, *after).active_blocks > it.active_blocks
    for at, cut in enumerate(cuts):
        if cut is not None:
            less = [value + (place == at) for place, value in enumerate(after)]
            assert nd.occupancy(8.6, *less).active_blocks == it.active_blocks
    sizes = [nd.occupancy(8.6, size, *block[1:]).active_threads for size in range(32, 1025, 32)]
    assert nd.occupancy(8.6, it.best_block, *block[1:]).active_threads == max(sizes)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--cc 9.0 --threads 2048 --registers 8", "at most 1024 threads"),
        ("--cc 3.0 --registers 64", "at most 63 registers"),
        (
            "--cc 7.5 --threads 1024 --registers 65",
            "at most 65536 registers, and 1024 threads of 65",
        ),
        ("--cc 8.6 --registers 8 --shared 102400", "at most 101376 bytes of shared memory"),
        ("--cc 4.0 --registers 8", "4.0 is not one of 3.0"),
        ("--cc nine --registers 8", "is like 9.0"),
        ("--cc 9.0 --threads 0 --registers 8", "are not a block"),
        ("--cc 9.0", "give --registers"),
    ],
)
def test_an_impossible_launch_is_explained(words, message):
    done = command(*words.split())
    assert done.returncode == 1
    assert message in done.stdout + done.stderr


def test_a_source_gives_its_figures_without_a_gpu(tmp_path):
    (tmp_path / "tile.cl").write_text(TILE, "utf-8-sig", newline="\r\n")
    done = command(tmp_path / "tile.cl", "--cc=8.0", "--dtype=float64", "--shared=8", "--json")
    figures = json.loads(done.stdout)
    assert (figures["shared"], figures["spill_bytes"]) == (8200, 512)
    assert 8 <= figures["registers"] <= 255


def test_another_makers_device_shows_its_limits_and_no_more(compiling):
    figures = json.loads(command("--device", compiling, "--registers=32", "--json").stdout)
    assert figures["occupancy"] == (1 if "NVIDIA" in compiling.description else None)
    assert figures["largest_block"] >= 256
    assert nd.resources(nd.Kernel(TILE), device=compiling).shared >= 4096


def test_the_driver_agrees(cuda):
    cupy = import_required("cupy")
    source = """extern "C" __global__ void f(float* x) { float a[200];
      _Pragma("unroll") for (int i = 0; i < 200; ++i) a[i] = ((volatile float*)x)[i];
      _Pragma("unroll") for (int i = 0; i < 200; ++i) ((volatile float*)x)[i] = a[199 - i]; }"""
    cc, driver = nd.resources().cc, ctypes.CDLL("libcuda.so.1")
    for most in [24, 32, 40, 56, 72, 100, 168, 255]:
        kernel = cupy.RawKernel(source, "f", (f"--maxrregcount={most}",))
        kernel.max_dynamic_shared_size_bytes = nd.resources().most_shared
        for threads in range(1, 1025, 31):
            for shared in range(0, nd.resources().most_shared, 4999):
                blocks = ctypes.c_int()
                driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                    ctypes.byref(blocks),
                    ctypes.c_void_p(kernel.kernel.ptr),
                    threads,
                    ctypes.c_size_t(shared),
                )
                assert (
                    nd.occupancy(cc, threads, kernel.num_regs, shared).active_blocks == blocks.value
                )
