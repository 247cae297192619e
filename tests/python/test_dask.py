"""Arrays as Dask's chunks, in one process and on a cluster of them."""

import os
import signal

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_close, measured, random_array
from requirements import import_required

da = import_required("dask.array")
dask = import_required("dask")
distributed = import_required("distributed")
import_required("ndgpu.dask")

LIMIT = 32 << 20


@pytest.mark.parametrize(
    "call",
    [
        "xp.sin(x) * 2 + whole",
        "(x - x.mean(0)) / x.std(0)",
        "x.sum() + x.max() + x.argmin() + xp.nanvar(x) + x.std()",
        "x @ x.T + xp.einsum('ij,kj', x, x)",
        "xp.concatenate([x, x[::-2]]).T.reshape(-1).cumsum(0)",
        "xp.where(x > 0, x, 0)[[5, 0, 7]]",
        "xp.pad(xp.roll(x, 2, 0), 1, mode='edge').astype('float32')",
        "xp.stack([xp.zeros_like(x), xp.tril(x), xp.clip(x, 0, 0.5)])",
        "x[x > 0]",
    ],
)
def test_chunks_stay_on_their_device(device, call):
    host = random_array((10, 8), "float64")
    whole = nd.asarray(host)
    lazy = eval(call, {"xp": da, "x": da.from_array(whole, (4, 5)), "whole": whole})
    result = lazy.compute()
    assert result.device == device
    assert_close(result, eval(call, {"xp": np, "x": host, "whole": host}), 64, floor=1)


def test_a_token_follows_the_contents_and_copies_none(device):
    tokenize = dask.base.tokenize
    x = nd.arange(100_000.0).reshape(100, -1)
    first = tokenize(x)
    assert first == tokenize(x.copy("F"))
    with nd.profile(quiet=True) as profile:
        others = [x[::-1], x.T, x.reshape(-1), x.view("int64"), x + 0j, x + 1j, x > 0, x[:0]]
        assert len({first, *map(tokenize, others)}) == 1 + len(others)
    assert sum(it.bytes for it in profile.rows if it.kind == "transfer") < 1000
    x[3, 4] = nd.nextafter(x[3, 4], 0)
    assert tokenize(x) != first


def test_a_result_is_launched_when_its_size_is_taken(device):
    x = nd.asarray(random_array(1000))
    with measured() as rise:
        y = nd.exp(x)
        assert dask.sizeof.sizeof(y) == 4000
    assert rise["launches"] == 1


def rows_of(number):
    return np.random.default_rng(number).random((8192, 32)) + np.arange(32) * (number % 3) / 40


def smooth(u):
    result = u.copy()
    result[1:-1] = (u[:-2] + u[1:-1] + u[2:]) / 3
    return result


def totals_by_centre(points, centres):
    xp = points.__array_namespace__()
    centres = xp.asarray(centres, device=points.device)
    nearest = ((points[:, None] - centres) ** 2).sum(-1).argmin(1)
    members = (nearest[:, None] == xp.arange(len(centres), device=points.device)) * 1.0
    return xp.concat([members.T @ points, members.sum(0)[:, None]], axis=1)[None]


def moved(totals):
    return np.asarray(totals[:, :-1] / totals[:, -1:])


def test_a_cluster_works_on_more_than_it_holds_and_outlives_a_worker(device, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(__file__), os.pathsep)
    count = 4 * LIMIT // rows_of(0).nbytes
    host = np.concatenate([rows_of(it) for it in range(count)])
    cluster = nd.dask.cluster([device, "cpu"], memory_limit=LIMIT, local_directory=str(tmp_path))
    with cluster, distributed.Client(cluster) as client:
        homes = client.run(lambda: nd.default_device().name)
        assert sorted(homes.values()) == sorted([device.name, "cpu"])
        for address, name in homes.items():
            sent = client.scatter(nd.arange(3), workers=[address], hash=False)
            assert (
                client.submit(lambda it: it.device.name, sent, workers=[address]).result() == name
            )

        make = dask.delayed(lambda number: nd.asarray(rows_of(number)))
        pieces = [
            da.from_delayed(make(it), (8192, 32), meta=nd.zeros((0, 0))) for it in range(count)
        ]
        x = da.concatenate(pieces).persist()
        distributed.wait(x)
        assert sum(client.run(lambda dask_worker: len(dask_worker.data.slow)).values()) > count / 2

        ours = theirs = host[[0, 8192, 2 * 8192]]
        for turn in range(3):
            parts = x.map_blocks(
                totals_by_centre, ours, new_axis=2, chunks=(1, 3, 33), meta=nd.zeros((0, 0, 0))
            )
            future = client.compute(parts.sum(0))
            if turn == 1:
                os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
            ours = moved(future.result(120))
            theirs = moved(sum(totals_by_centre(it, theirs)[0] for it in np.split(host, count)))
        np.testing.assert_allclose(ours, theirs, 1e-10)

        smoothed = x.map_overlap(smooth, depth={0: 1}, boundary="none")
        blocks = client.compute(list(smoothed.to_delayed().flat))
        assert_close(nd.concat([it.result(60) for it in blocks]), smooth(host))
        client.wait_for_workers(2)
        assert max(client.run(lambda: nd.stats()["peak_bytes"]).values()) <= LIMIT
