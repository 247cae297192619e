"""Random programs give NumPy's results fused, unfused and interpreted."""

import numpy as np
import pytest
from helpers import sample
from random_programs import SIZES, PlainWriter, Writer, make_accumulation_loop
from running_programs import check, shrink


@pytest.mark.parametrize("size", SIZES)
def test_fused_unfused_and_numpy_agree(device, size):
    extents, count = SIZES[size]
    for seed in sample(device, range(count), 2):
        check(Writer(seed, extents).write(40))


def test_long_tapes_of_one_dtype_agree_with_numpy(device):
    # In 580, a kernel updates a value in place while all of its lanes broadcast it.
    for seed in [580, *sample(device, range(500), 40)]:
        check(PlainWriter(seed, [3, 8, 40, 100, 125]).write(60), [(True, True)])


def test_accumulation_loops_stay_within_the_memory_budget(device):
    for seed in sample(device, range(6), 1):
        check(make_accumulation_loop(seed), [(True, False), (False, False)])


def test_a_failure_shrinks_to_the_lines_that_cause_it():
    lines = [*Writer(0, [3]).write(30), "v98 = xp.arange(3)", "v99 = v98 + 12345"]
    found = shrink(lines, lambda _, results: any(np.any(it == 12346) for it in results))
    assert found == lines[-2:]
