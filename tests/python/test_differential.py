"""Every public function agrees with NumPy or SciPy on random, awkward operands."""

import ndgpu as nd
import pytest
from differential_calls import EXCLUDED, list_targets
from differential_runner import compare_target
from helpers import sample

SEED = 0
PART_COUNT = 8


@pytest.mark.parametrize("part", range(PART_COUNT))
def test_every_function_agrees_with_its_reference(device, part):
    targets = sample(device, list(list_targets().values())[part::PART_COUNT], 5)
    call_count = 20 if device == "cpu" else 1
    failures = [
        it for target in targets for it in compare_target(target, SEED, call_count).failures
    ]
    assert not failures, "\n\n".join(failures)


def test_only_existing_functions_are_excluded():
    assert [
        it for it in EXCLUDED.split() if not hasattr(nd, it) and not hasattr(nd.Array, it)
    ] == []


def raise_error(*_, **__):
    raise ValueError("refused")


@pytest.mark.parametrize(
    ("name", "replacement", "message"),
    [
        ("sin", nd.cos, "the result"),
        ("flip", lambda *args, flip=nd.flip, **options: flip(*args, **options).copy(), "writing"),
        ("isreal", lambda x, isreal=nd.isreal: isreal(x).astype("int8"), "the result"),
        ("put", lambda *_, **__: None, "the operands"),
        ("roll", raise_error, "refused"),
    ],
)
def test_a_defect_is_reported(cpu, monkeypatch, name, replacement, message):
    target = list_targets()[f"xp.{name}"]
    monkeypatch.setattr(nd, name, replacement)
    assert any(message in it for it in compare_target(target, SEED, 10).failures)


def test_a_new_function_without_a_reference_fails(cpu, monkeypatch):
    def halve(x):
        return x / 2

    halve.__module__ = "ndgpu"
    monkeypatch.setattr(nd, "halve", halve, raising=False)
    failures = compare_target(list_targets()["xp.halve"], SEED, 5).failures
    assert failures == ["xp.halve: only 0 of 5 calls were compared"]
