"""An error found after its call has returned reaches the right thread, and destroys no data."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same


def make_unallocatable_value():
    """The source of a gather is stored, so this fails only when the tape runs."""
    return nd.arange(10**15)[nd.asarray([0, 7])].sum()


def make_out_of_bounds_result():
    return nd.arange(4)[nd.asarray([0, 9])]


def call_in_thread(function, device):
    def call():
        with nd.device(device):
            return function()

    with ThreadPoolExecutor(1) as executor:
        return executor.submit(call).result()


@pytest.mark.parametrize("function", [nd.cumsum, nd.sort, lambda x: nd.concat([x, x])])
def test_a_result_that_can_never_be_stored_is_refused_by_the_call(device, function):
    keep = nd.arange(1000)
    with pytest.raises(MemoryError, match="cannot allocate"):
        keep[0] = function(nd.ones(10**13))[-1]
    assert_same(keep[500:503], np.arange(500, 503))


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    "statement",
    ["x[0] = y", "x[...] = y", "x += y", "x[1:] += x[:-1] * y", "x[[1, 1]] = y", "x[x > 2] = y"],
)
def test_an_update_from_a_failed_result_leaves_the_old_values(device, statement, is_stored):
    x = nd.arange(1000)
    if is_stored:
        nd.eval(x)
    earlier = (nd.arange(10**15) * 2)[:3].copy()
    with pytest.raises(MemoryError):
        exec(statement, {"x": x, "y": make_unallocatable_value()})
        nd.synchronize()
    assert_same(x, np.arange(1000))
    assert earlier.tolist() == [0, 2, 4]


def test_results_that_depend_on_a_skipped_update_raise_on_every_read(device):
    x = nd.asarray(np.arange(5))
    x[0] = nd.arange(10**15)[[0, 7]].sum()
    dependent, joined = x + 1, nd.concat([nd.arange(2), x])
    for result in (dependent, dependent, joined):
        with pytest.raises(MemoryError):
            result.tolist()
    assert x.tolist() == [0, 1, 2, 3, 4]
    x[1] = dependent[1]
    with pytest.raises(MemoryError):
        x.tolist()
    assert x.tolist() == [0, 1, 2, 3, 4]
    dependent[...] = 3
    assert dependent.tolist() == [3] * 5


def test_an_index_error_goes_to_the_thread_that_caused_it(device):
    result, unrelated = make_out_of_bounds_result(), nd.arange(3) + 1
    assert call_in_thread(unrelated.tolist, device) == [1, 2, 3]
    call_in_thread(nd.synchronize, device)
    with pytest.raises(IndexError, match="9 is out of bounds"):
        call_in_thread(result.tolist, device)
    with pytest.raises(IndexError, match="9 is out of bounds"):
        unrelated.tolist()
    nd.synchronize()


def test_a_failed_allocation_goes_to_the_thread_that_caused_it(device):
    x, unrelated = nd.asarray(np.arange(3)), nd.arange(3) + 1
    x[0] = nd.arange(10**15)[[0, 7]].sum()
    assert call_in_thread(unrelated.tolist, device) == [1, 2, 3]
    with pytest.raises(MemoryError):
        x.tolist()
    assert x.tolist() == [0, 1, 2]


def test_an_assignment_to_shared_memory_raises_its_index_error(device):
    x = nd.arange(4)
    exported = x.__dlpack__(max_version=(1, 0))
    with pytest.raises(IndexError, match="9 is out of bounds"):
        x[nd.asarray([0, 9])] = 1
    del exported
    assert x.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("iterate", [iter, reversed])
def test_an_index_error_does_not_end_the_iteration_of_an_array(either_way, iterate):
    result = make_out_of_bounds_result()
    with pytest.raises(IndexError):
        nd.synchronize()
    elements = list(iterate(result))
    assert len(elements) == 2
    with pytest.raises(IndexError):
        elements[0].item()


def test_an_unrelated_index_error_does_not_end_the_iteration_of_a_sequence(device):
    labels = nd.arange(3)

    class Dataset:
        def __getitem__(self, index):
            return int(labels[index])

    make_out_of_bounds_result()
    assert list(Dataset()) == [0, 1, 2]
    with pytest.raises(IndexError, match="9 is out of bounds"):
        nd.synchronize()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x[nd.asarray([0, 9])]", "9 is out of bounds"),
        ("t = Thread(target=lambda: x[nd.asarray([0, 9])]); t.start(); t.join()", "9 is out"),
        ("x[nd.asarray([0, 3])]", ""),
    ],
)
def test_an_error_that_no_call_raised_is_printed_at_exit(device, code, expected):
    script = f"from threading import Thread; import ndgpu as nd; x = nd.arange(4); {code}"
    environment = os.environ | {"NDGPU_DEVICE": device.name}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert expected in done.stderr
    assert ("ndgpu:" in done.stderr) == bool(expected)
