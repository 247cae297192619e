"""Small operations that a GPU interprets: the same bits as compiled, and few compiles."""

import itertools

import loops
import ndgpu as nd
import numpy as np
import pytest
from helpers import (
    INTEGERS,
    arrays,
    assert_same,
    hard_values,
    measured,
    random_array,
    run_python,
    sample,
)
from test_elementwise import BINARY, UNARY

DTYPES = ["float32", "float64", "bool", *INTEGERS]


@pytest.fixture
def gpu(device):
    if device == "cpu":
        pytest.skip("hardware: the CPU compiles nothing")
    return device


def assert_same_bits_both_ways(program):
    """`program` returns a dict of arrays."""
    with nd.interpreting(False):
        compiled = {name: np.asarray(it) for name, it in program().items()}
    with nd.interpreting(True):
        for name, actual in program().items():
            assert_same(actual, compiled[name], name)
            zeros = compiled[name] == 0
            assert (np.signbit(np.asarray(actual)) == np.signbit(compiled[name]))[zeros].all(), name


def test_every_operation_has_the_same_bits(gpu):
    for dtype in ["float32", *sample(gpu, DTYPES[1:], 2)]:
        values = hard_values(dtype)
        a, b = arrays(values.repeat(len(values)), np.tile(values, len(values)))

        def program(a=a, b=b):
            results = {"where": nd.where(a, b, a > b), "cast": a.astype(bool).astype(a.dtype)}
            for name in UNARY + BINARY:
                try:
                    result = getattr(nd, name)(*([a] if name in UNARY else [a, b]))
                except (TypeError, ValueError):
                    continue
                if result.dtype in (a.dtype, bool) and (name != "signbit" or a.dtype.kind == "f"):
                    results[name] = result
                del result
            return results

        assert_same_bits_both_ways(program)


@pytest.mark.parametrize("length", [2, 16, 17, 100, 1024, 1025, 10_000, 16_384])
def test_reductions_have_the_same_bits(gpu, length):
    x, y = arrays(random_array(length), random_array((130, 130), seed=1))
    side = min(length, 120)

    def program():
        return {
            "sum": nd.sum(nd.sin(x) * x),
            "prod": nd.prod(x / 100 + 1),
            "centred": (x - x.mean()) / x.std(),
            "strided": nd.sum(y[1:side, ::-2].T * 3) + y[:side, :side].T.sum() + x.max(),
            "any": (x > 0.999).any(),
        }

    assert_same_bits_both_ways(program)


def test_groups_see_each_others_writes(gpu):
    def program(xp, x):
        y = x * 2
        z = y[::-1] + y
        x[1:] = z[:-1] - x[1:]
        x[0] = x[-1]
        return (x.reshape(200, -1).T + (z > 0).reshape(-1, 200)) * x[7]

    host = random_array(60_000)
    with nd.interpreting(True):
        assert_same(program(nd, nd.asarray(host)), program(np, host))


def test_a_chain_of_maps_is_one_launch(gpu):
    host = random_array(50_000)
    x = nd.asarray(host)
    with nd.interpreting(True), measured() as rise:
        y = nd.where(x > 0, x * x - 1, -x) / 3
        nd.eval(y)
    assert rise["launches"] == 1
    assert_same(y, np.where(host > 0, host * host - 1, -host) / 3)


@pytest.mark.parametrize(
    ("script", "size"),
    [(loops.eliminate_by_rows, 40), (loops.tridiagonal_solve, 500), (loops.cavity_flow, 12)],
)
def test_loops_over_small_slices_compile_next_to_nothing(gpu, script, size):
    with nd.interpreting(None), measured() as rise:
        *_, actual = itertools.islice(script(nd, nd.asarray, size), 4)
        nd.eval(actual)
    *_, expected = itertools.islice(script(np, np.array, size), 4)
    assert_same(actual, expected)
    assert rise["compiles"] + rise["disk_hits"] <= 6


def test_an_expression_is_compiled_once_it_has_been_used_a_few_times(gpu):
    code = """
        import functools, itertools
        x = nd.asarray(np.ones(100, "float32"))
        def built(steps):
            nd.eval(functools.reduce(lambda a, step: step(a, x), steps, x))
            return nd.stats()["compiles"] + nd.stats()["disk_hits"]
        *once, last = itertools.product([nd.add, nd.subtract, nd.multiply], repeat=4)
        print(max(map(built, once)), *(built(last) for _ in range(4)))
    """
    assert run_python(code, NDGPU_DEVICE=gpu) == "9 9 9 10 10"
