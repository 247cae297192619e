"""Forks, interrupts, exits with work pending, and many processes on one kernel cache."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ndgpu as nd
import pytest
from helpers import run_python

START = f"""
import os, signal, sys, threading, warnings, pytest
sys.path.insert(0, {str(Path(__file__).parent)!r})
warnings.simplefilter("ignore", DeprecationWarning)

def in_a_child(work):
    if os.fork() == 0:
        signal.alarm(60)
        try:
            work()
        except BaseException as error:
            print(repr(error), file=sys.stderr, flush=True)
            os._exit(1)
        os._exit(0)
    assert (status := os.wait()[1]) == 0, status
"""


def list_cached_kernels(directory):
    """The cache also holds the outcome of each OpenCL driver's self-test."""
    return [path for path in directory.iterdir() if b"self-test" not in path.read_bytes()]


def test_a_forked_child_has_the_cpu_and_is_told_to_spawn_for_the_rest(device):
    code = """
        x, here = nd.arange(3) + 1, nd.arange(1 << 22, device="cpu") % 2
        mapped = [nd.empty_pinned(9), nd.host_view(nd.empty_unified(9))]
        kept = [nd.Stream(), nd.Event(), nd.asarray([1])]
        nd.eval(here)

        def work():
            assert (here * 2).sum() == 1 << 22
            nd.synchronize()
            name = x.device.name
            uses = [x.tolist, nd.Stream, lambda: nd.asarray([1]), lambda: nd.Device(name)]
            uses += [kept[1].synchronize, kept[1].is_done]
            uses += [it.tolist for it in mapped] + [it.__dlpack__ for it in mapped]
            uses += [lambda: mapped[0].sum().item(), lambda: mapped[1].fill(1)]
            for use in uses:
                if name != "cpu":
                    with pytest.raises(RuntimeError, match="start processes with 'spawn'"):
                        use()
            for it in (uses, kept, mapped):
                it.clear()

        for _ in range(20):
            (here + 1).sum().item()  # The workers are still awake.
            in_a_child(work)
        print(x)
    """
    assert run_python(code, START, NDGPU_DEVICE=device) == "[1 2 3]"


@pytest.mark.parametrize("expression", ["nd.exp(x)", "x @ x", "nd.linalg.qr(x)[1]", "x[indices]"])
def test_a_child_forked_amid_another_threads_work_can_use_the_cpu(expression):
    code = f"""
        x = nd.ones((512, 512))

        def keep_busy():
            while True:
                indices = nd.asarray([3, 1])
                ({expression}).sum().item()

        def work():
            assert (x @ x + 1)[nd.asarray([0, 1])].sum() == 1024 * 513

        threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(15):
            in_a_child(work)
        os._exit(0)
    """
    run_python(code, START, NDGPU_DEVICE="cpu")


@pytest.mark.parametrize("delay", [0, 0.001, 0.002, 0.004])
def test_a_child_forked_while_openblas_loads_can_use_it(delay):
    code = f"""
        import time
        x = nd.ones((512, 512))

        def work():
            assert (x @ x).sum() == 512**3
            assert nd.linalg.det(nd.eye(20)) == 1

        threading.Thread(target=nd.linalg.qr, args=[x], daemon=True).start()
        time.sleep({delay})
        in_a_child(work)
        os._exit(0)
    """
    run_python(code, START, NDGPU_DEVICE="cpu")


def test_an_interrupt_stops_a_long_tape_and_loses_no_work(cpu):
    code = """
        def interrupt(*arguments):
            launch_counts.append(nd.stats()["launches"])
            raise KeyboardInterrupt

        signal.signal(signal.SIGVTALRM, interrupt)
        a, counter, launch_counts = nd.asarray(np.arange(1 << 19)), nd.zeros(1), []
        for _ in range(100):
            a = nd.sort(a[::-1] + 1)
            counter += 1
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
            nd.eval(a)
        # A plan's launches are counted when it ends.
        assert launch_counts == [0]
        print(counter[0], a[0], a[-1] - a[0])
    """
    assert run_python(code, START, NDGPU_DEVICE="cpu") == f"100.0 100 {(1 << 19) - 1}"


def test_the_host_queues_a_bounded_amount_of_work(compiling):
    x = nd.ones(1 << (26 if compiling.is_gpu else 22), "float32")
    events = []
    for _ in range(400 if compiling.is_gpu else 6 * os.cpu_count()):
        x = nd.sin(nd.cos(nd.sin(x)))
        nd.eval(x)
        events.append(nd.Event())
    assert events[len(events) // 2].is_done()


def test_work_goes_on_after_an_interrupt_in_a_wait(compiling):
    code = """
        from helpers import slow_add
        x = nd.ones(4, "uint32")
        for _ in range(10):
            slow_add(x, x)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.002)
            while True:
                nd.synchronize()
        print(x + 1)
    """
    assert run_python(code, START, NDGPU_DEVICE=compiling) == "[1025 1025 1025 1025]"


def test_the_interpreter_exits_cleanly_with_work_pending(device):
    code = """
        launched = nd.sort(nd.arange(1 << 20)[::-1])
        nd.eval(launched)
        nd.Stream().__enter__()
        lent, pending = launched.__dlpack__(), launched * 2
        imported = nd.from_dlpack(np.ones(3))
        def keep_busy():
            while True:
                (launched + 1).sum().item()
                nd.fft.fft(nd.ones(1 << 14, device="cpu"))
        for _ in range(3):
            threading.Thread(target=keep_busy, daemon=True).start()
        print("done")
    """
    assert run_python(code, START, NDGPU_DEVICE=device) == "done"


def test_the_process_exits_cleanly_while_pocl_compiles_a_launch(device, tmp_path):
    if device == "cpu" or device.is_gpu:
        pytest.skip("hardware: needs an OpenCL device for the CPU")
    code = "import time; nd.eval(nd.exp(nd.sin(nd.asarray(np.ones(100))))); time.sleep({})"
    for step in range(12):
        fresh = tmp_path / str(step)
        assert run_python(code.format(step / 100), NDGPU_DEVICE=device, POCL_CACHE_DIR=fresh) == ""


COMPILES = "print(nd.arange(4).sum().item(), *map(nd.stats().get, ['compiles', 'disk_hits']))"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-9] + b"different"),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: path.chmod(0o666),
    ],
    ids=["changed", "cut short", "open to others"],
)
def test_a_cached_kernel_that_cannot_be_trusted_is_compiled_again(compiling, tmp_path, spoil):
    def run():
        return run_python(COMPILES, NDGPU_DEVICE=compiling, NDGPU_CACHE_DIR=tmp_path)

    assert (run(), run()) == ("6 1 0", "6 0 1")
    (path,) = list_cached_kernels(tmp_path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    spoil(path)
    assert (run(), run()) == ("6 1 0", "6 0 1")


def test_kernels_run_with_no_home_and_on_a_full_disk(compiling, tmp_path):
    homeless = (
        "import os\nfor it in 'HOME', 'XDG_CACHE_HOME', 'NDGPU_CACHE_DIR': os.environ.pop(it, 0)"
    )
    assert run_python(COMPILES, homeless, NDGPU_DEVICE=compiling) == "6 1 0"
    if compiling.is_gpu:  # PoCL needs the disk itself.
        full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
        assert (
            run_python(COMPILES, full, NDGPU_DEVICE=compiling, NDGPU_CACHE_DIR=tmp_path) == "6 1 0"
        )
        assert not list(tmp_path.iterdir())


def test_sixteen_processes_share_one_cache(compiling, tmp_path):
    def run(_):
        return run_python(COMPILES, NDGPU_DEVICE=compiling, NDGPU_CACHE_DIR=tmp_path / "new")

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(run, range(16))) <= {"6 1 0", "6 0 1"}
    assert run(0) == "6 0 1"
    assert len(list_cached_kernels(tmp_path / "new")) == 1
