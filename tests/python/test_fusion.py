"""How many kernels programs take, and that loops settle."""

import ndgpu as nd
import numpy as np
import pytest
from checks import agrees
from helpers import arrays, assert_close, assert_same, measured, random_array
from programs import PROGRAMS, as_tuple

# Every other program is one launch. A long reduction with few results takes a second.
MOST_LAUNCHES = {
    "rms_error": 2,
    "sum_all": 2,
    "sum_axis0": 2,
    "argmax_middle": 2,
    "nbody": 2,
    "standardize_columns": 5,
    "jacobi_10_steps": 12,
    "mlp_step": 12,
    "einsum_aebf_dfce_abcd": 3,
    "cumsum": 6,
    "sort": 12,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_benchmark_programs_fuse_and_agree_with_numpy(device, name):
    program = PROGRAMS[name]
    hosts = program.inputs(scale=0.03)
    inputs = arrays(*hosts)
    with measured() as rise:
        results = as_tuple(program.function(nd, *inputs))
        nd.eval(*results)
    assert program.is_right(hosts, results, program.expected(hosts))
    assert 1 <= rise["launches"] <= MOST_LAUNCHES.get(name, 1)
    # A sort has a second buffer, and a library may need its factors copied.
    room = 2.5 if "sort" in name else 3.5 if "aebf" in name else 1.2
    assert rise["peak_bytes"] <= room * sum(it.nbytes for it in results) + (4 << 20)


def test_nothing_runs_until_it_is_needed_and_a_dropped_result_never_does(device):
    x = nd.asarray(random_array(100))
    with measured() as rise:
        nd.exp(x).sum()
        nd.synchronize()
        kept = x + 1
    assert rise["launches"] == 0
    assert kept.shape == (100,)


def test_without_fusion_each_operation_is_a_launch(device):
    x = nd.asarray(random_array(100))
    with nd.fusion(False), measured() as rise:
        (x + 1) * 2 - x
    assert rise["launches"] == 3


@pytest.mark.parametrize(
    ("program", "passes"),
    [
        (lambda xp, x: xp.var(x), 1),
        (lambda xp, x: xp.nanargmin(x, 0), 1),
        (lambda xp, x: (x - x.mean(0)) / x.std(0), 3),
    ],
)
def test_statistics_of_a_large_table_pass_over_it_few_times(device, program, passes):
    host = random_array((8191, 257))
    x = nd.asarray(host)
    with nd.profile(quiet=True) as profile:
        nd.eval(result := program(nd, x))
    assert agrees(np.asarray(result), program(np, host))
    assert sum(it.bytes for it in profile.rows) < (passes + 0.5) * host.nbytes


def test_sibling_reductions_share_one_pass(device):
    host = random_array((300, 500))
    x = nd.asarray(host)
    with measured() as rise:
        low, high, mean = x.min(axis=1), x.max(axis=1), x.mean(axis=1)
        nd.eval(low, high, mean)
    assert rise["launches"] == 1
    assert_same(high - low, np.ptp(host, axis=1))
    assert_close(mean, host.mean(axis=1), floor=1)


def test_a_masked_assignment_does_not_wait(device):
    host = random_array(1000)
    x = nd.asarray(host)
    with measured() as rise:
        x[x < 0] = 0
        x *= 2
        nd.eval(x)
    assert (rise["launches"], rise["peak_bytes"]) == (1, 0)
    assert_same(x, np.maximum(host, 0) * 2)


def test_elements_of_unchanged_data_are_read_without_launches(device):
    x = nd.asarray(np.arange(5000))
    with measured() as rise:
        assert sum(int(x[i]) for i in range(5000)) == 5000 * 4999 // 2
    assert rise["launches"] == 0
    x[7] = -1
    assert int(x[7]) == -1


def test_a_loop_that_never_reads_stops_compiling_and_growing(device):
    def steps(u, count):
        for step in range(count):
            u[1:-1] = (u[2:] + u[:-2] * 3) % 1001 + step % 7
            u[0] = u[1]

    host = random_array(500, "int32")
    u = nd.asarray(host)
    steps(u, 1400)
    with measured() as rise:
        steps(u, 7000)
    assert rise["compiles"] + rise["disk_hits"] == 0
    assert rise["peak_bytes"] < 1 << 20
    steps(host, 8400)
    assert_same(u, host)


def test_a_long_chain_needs_no_deep_stack(cpu):
    x = nd.zeros(3, "int64")
    for _ in range(200_000):
        x = x + 1
    assert x.tolist() == [200_000] * 3


def test_one_function_on_many_sizes_has_few_kernels(device):
    data = nd.asarray(random_array(1 << 19))
    with measured() as rise:
        for size in np.geomspace(2, data.size, 100).astype(int):
            nd.eval(nd.sqrt(nd.mean(data[:size] ** 2)))
    # In one work item, in one group, or in chunks with a second kernel for their totals.
    assert rise["compiles"] + rise["disk_hits"] <= 4
