"""The benchmarks' sweep reaches every function, and its checks can fail."""

import inspect
import re

import ndgpu as nd
import numpy as np
import pytest
import sweep
from libraries import open_library
from sweep_calls import CALLS
from sweep_operands import Case

# They take no arrays, read only their descriptions, or are bound by files and the host.
UNTIMED = """
    broadcast_shapes can_cast einsum_path errstate finfo from_dlpack frombuffer fromfile fromiter
    genfromtxt iinfo isdtype isscalar load loadtxt may_share_memory ndenumerate ndim result_type
    save savetxt savez savez_compressed seterr shape size
"""
SYNONYMS = "amax amin around asanyarray concat degrees radians"


def test_every_function_with_a_counterpart_in_numpy_is_called():
    text = " ".join(CALLS)
    missing = []
    for prefix, ours, theirs in [
        ("xp", nd, np),
        ("xp.linalg", nd.linalg, np.linalg),
        ("xp.fft", nd.fft, np.fft),
    ]:
        called = {getattr(theirs, it, None) for it in re.findall(rf"{prefix}\.(\w+)", text)}
        for name in set(dir(ours)) & set(theirs.__all__) - set((UNTIMED + SYNONYMS).split()):
            it = getattr(ours, name)
            is_own = callable(it) and not inspect.isclass(it) and it is not getattr(theirs, name)
            if is_own and getattr(theirs, name) not in called:
                missing.append(f"{prefix}.{name}")
    assert missing == []


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_each_call_agrees_with_numpy_from_each_language(cpu, monkeypatch):
    monkeypatch.setattr(sweep, "seconds_per_call", lambda *_, **__: 1.0)
    wrong, interfaces = [], set()
    for case, _ in zip(sweep.cases(list(CALLS), [100], 0), CALLS, strict=False):
        rows = sweep.run(case, open_library("cpu"), [sweep.NUMPY], wrong)
        interfaces |= {it.interface for it in rows}
    assert (wrong, interfaces) == ([], {"Python", "C++", "C"})


def test_a_wrong_result_is_reported(cpu, monkeypatch):
    monkeypatch.setattr(nd, "sin", nd.cos)
    wrong, case = [], Case("xp.sin(x)", 100, 9, 11, "strided", "float32")
    assert sweep.run(case, open_library("cpu"), [sweep.NUMPY], wrong) == []
    assert wrong == [f"{case} from Python differs from NumPy's"]
