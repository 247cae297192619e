"""Work among several processes: mpi4py on real ranks, and collectives on every CUDA device."""

import os
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import ndgpu as nd
import numpy as np
import pytest
from helpers import DTYPES, assert_same, random_array, slow_add

# These let Open MPI run as root, on few cores, and talk through shared memory alone.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,openib,ofi,uct",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


def on_ranks(count, device, *words):
    if not shutil.which("mpiexec") or not find_spec("mpi4py"):
        pytest.skip("MPI or mpi4py is not installed")
    done = subprocess.run(
        ["mpiexec", "-n", str(count), sys.executable, "-m", "mpi4py", *map(str, words)],
        env=os.environ | MPI_SETTINGS | {"NDGPU_DEVICE": device.name},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def on_two_ranks(device, code):
    start = """
        import ndgpu as nd, pytest
        from helpers import slow_add
        from mpi4py import MPI
        world, device = MPI.COMM_WORLD, nd.default_device()
        other = 1 - world.rank
    """
    on_ranks(2, device, "-c", textwrap.dedent(start) + textwrap.dedent(code))


def test_the_heat_solver_on_three_ranks_has_numpys_bits(device, tmp_path):
    example = Path(__file__).parents[2] / "examples" / "heat.py"
    arguments = ["--side", 20, "--steps", 60, "--device", device, "--save", tmp_path / "u.npy"]
    on_ranks(3, device, example, *arguments)
    u = np.zeros((22, 22), "float32")
    u[0] = 1
    for _ in range(60):
        u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
    np.testing.assert_array_equal(np.load(tmp_path / "u.npy"), u[1:-1, 1:-1])


def test_mpi4py_sends_finished_values_or_is_told_what_to_pass(device):
    on_two_ranks(
        device,
        """
        x = nd.arange(5000, dtype="uint32") * (world.rank + 1)
        total = nd.empty_like(x)
        try:
            world.Allreduce(x, total)
        except BufferError as error:
            assert device != "cpu" and "empty_unified" in str(error)
            x, total, plain = nd.empty_unified(5000, "uint32"), nd.empty_unified(5000, "uint32"), x
            x[...] = plain
        x *= 2
        if device != "cpu":
            slow_add(x, x)
        world.Allreduce(x, total)
        assert total.tolist() == [it * (6 if device == "cpu" else 12) for it in range(5000)]
        """,
    )


def test_an_array_keeps_its_memory_until_a_request_ends(cpu):
    on_two_ranks(
        cpu,
        """
        u = nd.ones(100_000)
        request = world.Irecv(u[:1], other)
        u[1:-1] = u[2:] + u[2:][::-1]  # This would move a private array.
        assert u[1] == 2
        world.Barrier()
        world.Send(nd.arange(4.0).sum(), other)
        request.Wait()
        assert u[:2].tolist() == [6, 2]
        before = nd.stats()["launches"]
        u += 1
        assert nd.stats()["launches"] == before
        """,
    )


def test_an_export_with_no_stream_has_finished(cuda):
    x = nd.ones(8, "uint32")
    slow_add(x, x)
    event = nd.Event()
    x.__dlpack__(stream=-1)
    assert event.is_done()


def on_each_card(work):
    """Calls `work(group)` in a thread for each CUDA device."""
    cards = [it for it in nd.devices() if it.name.startswith("cuda")]
    id = nd.Communicator.make_id()

    def join(rank):
        with nd.device(cards[rank]):
            work(nd.Communicator(id, rank, len(cards)))

    with ThreadPoolExecutor(len(cards)) as pool:
        list(pool.map(join, range(len(cards))))


def test_collectives_give_numpys_results_in_every_dtype(cuda):
    def work(group):
        rank, size = group.rank, group.size
        for dtype in DTYPES:
            every = (random_array((size, 3, 2 * size), "int8") % 3).astype(dtype).mT
            x = nd.asarray(every)[rank]
            folds = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
            for op, fold in list(folds.items())[: 1 if "complex" in dtype else 4]:
                expected = fold.reduce(every, dtype=dtype)
                assert_same(group.all_reduce(x, op), expected)
                assert_same(group.reduce_scatter(x, op), expected[2 * rank : 2 * rank + 2])
                at_root = group.reduce(x, 0, op)
                assert at_root is None if rank else np.array_equal(np.asarray(at_root), expected)
            assert_same(group.broadcast(x.copy()[1:], size - 1), every[-1, 1:])
            assert_same(group.all_gather(x), every)
            assert_same(group.all_gather(x[:0]), every[:, :0])
            assert_same(
                group.send_receive(x, (rank + 1) % size, (rank - 1) % size), every[rank - 1]
            )
            if size > 1 and rank == 0:
                group.send(x, 1)
            if rank == 1:
                group.receive(x, 0)
                assert_same(x, every[0])

    on_each_card(work)


def test_the_minimum_and_maximum_over_ranks_propagate_a_nan(cuda):
    def work(group):
        for dtype in ("float16", "float32", "float64"):
            every = np.arange(1, group.size + 1)[:, None] * [1, -1.5, 0, np.inf, -np.inf, 1]
            every[0, -1] = np.nan
            every = every.astype(dtype)
            x = nd.asarray(every[group.rank])
            assert_same(group.all_reduce(x, "min"), every.min(axis=0))
            assert_same(group.all_reduce(x, "max"), every.max(axis=0))

    on_each_card(work)


def test_a_collective_keeps_its_place_among_pending_work(cuda):
    def work(group):
        x = nd.ones(2000, "uint32")
        slow_add(x, x)
        with nd.Stream():
            total = group.all_reduce(x) + 1
        x[...] = 9
        assert total.tolist() == [2 * group.size + 1] * 2000
        step = nd.capture(lambda it: group.all_reduce(it * 2) + 1)
        assert [int(step(x + it)[0]) for it in range(12)] == [
            (18 + 2 * it) * group.size + 1 for it in range(12)
        ]
        with pytest.raises(ValueError, match="no rank 99"):
            group.broadcast(x, 99)
        with pytest.raises(ValueError, match="use send_receive"):
            group.send(x, group.rank)
        with pytest.raises(ValueError, match="is on cpu"):
            group.all_gather(x.to_device("cpu"))

    on_each_card(work)


def test_a_communicator_says_what_it_lacks(cpu):
    with pytest.raises(ValueError, match="an id has 128 bytes, not 2"):
        nd.Communicator(b"id", 0, 1)
    with pytest.raises(RuntimeError, match="NCCL needs CUDA; on cpu, use MPI"):
        nd.Communicator(bytes(128), 0, 1)
