"""Checking mode reports each planted bug, and nothing in a clean program."""

import ctypes

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same, command, measured, next_line, random_array, run_python
from ndgpu import _oclgrind


def finding(call, **options):
    with pytest.raises(nd.CheckError) as caught, nd.checking(**options):
        call()
    return str(caught.value)


CLEAN = nd.Kernel("""
#define EACH(i, n) for (i64 i = 0; i < (n); ++i)
FN float one(void) { return 1; }
FN float total(const GLOBAL float* x, i64 n);
KERNEL clean(const GLOBAL float* x, ARRAY(float, 2) y, LOCAL float* tile, Random r) {
  const GLOBAL float* end = &x[SIZE(x)];
  x += 2;
  tile[LOCAL_ID] = x[-2] + x[(i32)x[0] * 0];
  BARRIER;
  assert(end > x);
  do AT2(y, GLOBAL_ID, 1) += tile[0] + total(x, 2) + random_block(r, 0).a % 8; while (0);
  for (;;) break;
}
FN float total(const GLOBAL float* x, i64 n) {
  float sum = 0;
  EACH(i, n) sum += x[i] * one();
  return sum;
}""")


def test_a_clean_program_draws_no_finding_and_gives_the_same_results(device):
    def program():
        rng = nd.random.default_rng(0)
        x = nd.asarray(random_array((200, 300)))
        x[1:] += x[:-1]
        e = nd.exp(x - x.max(axis=1, keepdims=True))
        order = nd.argsort(e / e.sum(axis=1, keepdims=True))
        y = nd.empty((8, 4), "float32")
        y[...] = (x @ x.T)[:8, :4].cumsum(0) + nd.full(4, -nd.inf).clip(0) + rng.normal(size=4)
        if device != "cpu":
            CLEAN(x[3, 5:9], y[::-1, ::2], 4, rng, grid=2, block=4)
        return order, nd.capture(nd.tanh)(y / 99), rng.random(2)

    expected = list(map(np.asarray, program()))
    nd.take_findings()
    with nd.checking():
        results = program()
    assert nd.take_findings() == []
    for ours, plain in zip(results, expected, strict=True):
        assert_same(ours, plain)


def test_the_trap_names_the_operation_inside_a_fused_kernel(device):
    x = nd.arange(5.0)
    nd.eval(x)
    with measured() as rise, nd.checking():
        line = next_line()
        root = nd.sqrt(3 - x * 1)
        y = nd.exp(root) + 1
        del root
        with pytest.raises(nd.CheckError) as caught:
            nd.eval(y)
    assert (
        str(caught.value) == f"check: sqrt makes a NaN from -1 at element [4]\n  recorded at {line}"
    )
    assert rise["launches"] == 1
    assert np.isnan(np.asarray(y)).tolist() == [False] * 4 + [True]
    assert "divide makes an infinity from 3 and 0" in finding(lambda: print(3 / x))
    huge = nd.full(99, 1e37, "float32")
    assert "sum makes an infinity" in finding(lambda: print(huge.sum()))
    with nd.checking():
        assert nd.isnan(y * 2).any()
    with nd.checking(nans=False):
        assert nd.isinf(1 / x).any()


def test_new_memory_is_poisoned(device):
    def read_unwritten():
        x = nd.empty(4)
        x[:3] = 1
        print(x * 2)

    assert "multiply reads memory that nothing has written, at element [3]" in finding(
        read_unwritten
    )
    with nd.checking():
        assert nd.empty_like(nd.arange(2)).tolist() == [-1, -1]


def test_writes_past_an_array_and_to_freed_memory_are_found(cpu):
    with nd.checking():
        x = nd.arange(10)
        address = np.from_dlpack(x).ctypes.data
        ctypes.memset(address + x.nbytes, 0, 1)
        with pytest.raises(nd.CheckError, match="past the end of an array of 10 int64 was written"):
            print(x + 1)
        y = nd.arange(77_777)
        address = np.from_dlpack(y).ctypes.data
        del y
        nd.eval(x + 2)
        assert ctypes.string_at(address, 8) == b"\xff" * 8
        ctypes.memset(address, 0, 1)
        with pytest.raises(nd.CheckError, match="freed memory was written"):
            nd.eval(nd.arange(77_777))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x[GLOBAL_ID + 1] = 0;", "work item 7 uses index 8 of x, which has size 8, at line 2"),
        ("if (GLOBAL_ID == 3) x[0] = x[-1];", "work item 3 uses index -1 of x"),
        ("x += 4; if (GLOBAL_ID == 4) ATOMIC_ADD(&x[GLOBAL_ID], 1);", "uses index 8 of x"),
        ("*x = AT2(a, 0, GLOBAL_ID / 2);", "uses index 3 on axis 1 of a, which has size 3"),
        ("*x = FLAT(a, 6);", "uses index 6 of a"),
        ("t[LOCAL_ID * 2] = 0;", "of t, which has size 8"),
        ("assert(GLOBAL_ID != 5);", "work item 5 fails an assertion, at line 2:\n  assert("),
        ("for (i32 i = 0; i < 99999; ++i) *x += 1;", "stopped after 5000 turns"),
        ("*(x + 9) = 0;", "writes past the end of x"),
        ("*(x - 1) = 0;", "writes before the start of x"),
        ("*(GLOBAL float*)a.data = 9;", "writes to the memory of a, which it may only read"),
        ("x[GLOBAL_ID] = log(x[GLOBAL_ID] - 2);", "makes a NaN at x[0]"),
    ],
)
def test_a_fault_in_a_kernel_is_found_with_its_work_item_and_line(compiling, body, message):
    source = (
        f"KERNEL faulty(GLOBAL float* x, const ARRAY(float, 2) a, LOCAL float* t) {{\n{body}\n}}"
    )
    x, a = nd.ones(16, "float32"), nd.ones((2, 3), "float32")
    line = next_line()
    text = finding(lambda: nd.Kernel(source)(x[4:12], a, 8, grid=1, block=8), loop_limit=5000)
    assert text.startswith("check: faulty: ")
    assert message in text
    assert text.endswith(f"launched at {line}")
    assert "NaN" in message or (x.tolist(), float(a.sum())) == ([1] * 16, 6)


def test_guard_zones_watch_the_drivers_own_languages(compiling):
    language = compiling.name.split(":")[0]
    opening = "__global__ void f(" if language == "cuda" else "__kernel void f(__global "
    kernel = nd.Kernel(opening + "long* x) { x[2] = -1; }", language=language)
    assert "writes past the end of x" in finding(lambda: kernel(nd.arange(2)))


def test_a_kernel_prints_once(compiling):
    code = """
        source = 'KERNEL f(GLOBAL int* x) { if (GLOBAL_ID == 1) printf("x is %d\\\\n", x[1]); }'
        nd.Kernel(source)(nd.arange(2, dtype="int32") + 6)
        nd.synchronize()
    """
    for mode in (0, 1):
        assert run_python(code, NDGPU_DEVICE=compiling, NDGPU_CHECK=mode) == "x is 7"


def test_a_race_shows_as_results_that_change(compiling):
    kernel = nd.Kernel("""KERNEL count(GLOBAL i32* x) {
      for (i32 i = 0; i < 300; ++i) *(volatile GLOBAL i32*)x += 1;
    }""")

    def launch():
        for _ in range(20):
            kernel(nd.zeros(1, "int32"), grid=2000, block=64)

    assert "when it is run again, so it has a race" in finding(launch, cross_check=False)


def test_a_kernel_is_compared_with_a_second_device(compiling):
    """An address stands in for anything that differs between devices."""
    code = """
        source = "KERNEL f(GLOBAL i32* x) { *x = (i32)((u64)x >> 8); }"
        try:
            with nd.checking(repeat=False):
                nd.Kernel(source)(nd.zeros(1, "int32"))
        except nd.CheckError as error:
            print(error)
    """
    printed = run_python(code, NDGPU_DEVICE=compiling, POCL_DEVICES="pthread basic")
    assert f" at x[0] on {compiling} and " in printed


def test_launches_are_logged_with_their_arguments(compiling, tmp_path):
    kernel = nd.Kernel("KERNEL scale(GLOBAL T* x, T by) { x[GLOBAL_ID] *= by; }")
    x = nd.asarray(np.ones((2, 3)))
    with nd.checking(log=tmp_path / "my log"):
        line = next_line()
        kernel(x * 2.5, -3, grid=1, block=6)
    assert (tmp_path / "my log").read_text().splitlines() == [
        f"{compiling} multiply (float64[6], out float64[6], 2.5) at {line}",
        f"{compiling} scale (x=float64(2, 3), by=-3) grid=(1,) block=(6,) at {line}",
    ]
    with pytest.raises(FileNotFoundError), nd.checking(log=tmp_path / "no" / "log"):
        pass


SHIFT = """KERNEL shift(const ARRAY(T, 2) x, GLOBAL T* y, T by, Random r) {
  if (GLOBAL_ID < SIZE(y)) y[GLOBAL_ID] = FLAT(x, GLOBAL_ID + 1) + by + ZERO * random_block(r, 0).a;
}"""


def test_a_failing_launch_is_saved_and_replayed_from_its_saved_source(compiling, tmp_path):
    host = random_array((3, 4))
    kernel = nd.Kernel(SHIFT, options=["-DZERO=0"])
    arguments = nd.asarray(host).T[::-1], nd.zeros((2, 6), "float32"), 0.1, nd.random.default_rng(1)
    text = finding(lambda: kernel(*arguments), save=tmp_path / "my launches")
    folder = tmp_path / "my launches" / "shift-1"
    assert text.endswith(f"saved in {folder}")
    assert np.load(folder / "1.npy").shape == (2, 6)
    done = command("replay", folder, "--device", compiling)
    assert done.returncode == 1
    assert "work item 11 uses index 12 of x" in done.stderr
    (folder / "source.txt").write_text(SHIFT.replace(" + 1)", ")"), "utf-8-sig", newline="\r\n")
    for device in nd.devices()[:-1]:
        assert_same(nd.replay(folder, device)[1], host.T[::-1].reshape(2, 6) + np.float32(0.1))
    listing = (folder / "launch.txt").read_text()
    for wrong, cause in [("launch 1", "launch 2"), ("2 4 3", "2 40 3"), ("real", "rael")]:
        (folder / "launch.txt").write_text(listing.replace(wrong, cause))
        with pytest.raises(ValueError, match=r"replay: (line|an array)"):
            nd.replay(folder)


def test_a_launch_of_version_1_opens(compiling, tmp_path):
    (tmp_path / "source.txt").write_text("KERNEL f(GLOBAL i16* x, i16 a) { x[GLOBAL_ID] += a; }")
    np.save(tmp_path / "0.npy", np.arange(3, dtype="int16"))
    (tmp_path / "launch.txt").write_text(
        'ndgpu-launch 1\nkernel f\nlanguage portable\noption "-DA=1"\nsize 0\ngrid 3 1 1 1\n'
        "block 3 2 1 1\nshared_bytes 0\narray 0 int16 writable 1 1 2 1 1\ninteger any -5\n"
    )
    assert nd.replay(tmp_path)[0].tolist() == [-4, -3]


def test_the_command_fails_on_a_finding_even_if_it_is_caught(device, tmp_path, monkeypatch):
    monkeypatch.setenv("NDGPU_DEVICE", device.name)
    script = tmp_path / "my script.py"
    script.write_text(
        "import sys, ndgpu as nd\ntry:\n"
        "    print(nd.log(nd.full(1, float(sys.argv[1]))))\nexcept RuntimeError:\n    pass\n"
    )
    clean, faulty = command("check", script, 1), command("check", script, -1)
    assert (clean.returncode, clean.stdout, clean.stderr) == (0, "[0.]\n", "ndgpu: no findings\n")
    assert faulty.returncode == 1
    assert f"log makes a NaN from -1 at element [0]\n  recorded at {script}:3" in faulty.stderr
    assert command("check", script, "no number").returncode == 1


def test_oclgrind_finds_a_missing_barrier_at_the_users_line(compiling, tmp_path, monkeypatch):
    try:
        _oclgrind.find_driver()
    except RuntimeError:
        pytest.skip("Oclgrind is not installed")
    monkeypatch.setenv("NDGPU_DEVICE", compiling.name)
    script = tmp_path / "script.py"
    script.write_text('''import sys, ndgpu as nd
nd.Kernel("""typedef struct { float a, b; } Two;
FN Two twice(GLOBAL float* RESTRICT x) { Two it = {*x, *x}; return it; }
KERNEL shift(GLOBAL float* x) {
  GROUP_MEMORY float t[8];
  t[LOCAL_ID] = twice(x + GLOBAL_ID).b;""" + sys.argv[1] + """
  x[GLOBAL_ID] = t[LOCAL_ID / 2];
}""")(nd.arange(16, dtype="float32"), block=8)''')
    faulty = command("check", "--races", script, "")
    assert faulty.returncode == 1
    assert "shift: Read-write data race in local memory" in faulty.stderr
    assert "line 6: x[GLOBAL_ID] = t[LOCAL_ID / 2];" in faulty.stderr
    assert command("check", "--races", script, "BARRIER;").returncode == 0


def test_a_launch_that_faults_is_named(cuda, device):
    code = """
        try:
            nd.Kernel("__global__ void f(long* x) { __trap(); }", language="cuda")(nd.arange(2))
        except nd.CheckError as error:
            print(error)
    """
    assert run_python(code, NDGPU_DEVICE=device, NDGPU_CHECK=1).startswith("check: f: failed: CUDA")


def test_doctor_tries_each_device(device):
    rate, launch = nd._core._test_device(device)
    assert rate > 0 < launch
    if device == "cpu":
        done = command("doctor", "--test")
        assert done.returncode == 0
        assert done.stdout.count("passed; a copy moves") == len(nd.devices())


@pytest.mark.parametrize(
    "call",
    [
        lambda: nd.sinc(nd.zeros(3)),
        lambda: nd.interp(nd.arange(5.0), nd.asarray([1.0, 2]), nd.asarray([3.0, 5])),
        lambda: nd.linalg.pinv(nd.diag(nd.asarray([1.0, 0]))),
        lambda: nd.linalg.lstsq(nd.diag(nd.asarray([1.0, 0])), nd.ones(2))[0],
        lambda: nd.random.default_rng(0).choice(3, 2, replace=False, p=[0.5, 0, 0.5]),
    ],
)
def test_a_function_whose_result_is_finite_makes_no_nan_on_the_way(device, call):
    with nd.checking():
        assert np.isfinite(np.asarray(call())).all()
