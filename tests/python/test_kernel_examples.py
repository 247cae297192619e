"""The examples of users' kernels do what they say."""

import itertools
import subprocess
import sys
from pathlib import Path

import ndgpu as nd
import numpy as np
import pytest
from helpers import command

EXAMPLES = Path(__file__).parents[2] / "examples"
EVOLVE = EXAMPLES / "genetic_programming" / "evolve.py"


def run(*words):
    return subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)


def planted(a, b, c):
    return a * a * b - 2 * c + b


def test_evolution_recovers_a_planted_formula_repeatably(compiling, tmp_path):
    rows = [(*it, planted(*it)) for it in np.random.default_rng(0).uniform(-2, 2, (70, 3))]
    text = "\r\n".join(["a; b; c; y", *(";".join(map(str, it)) for it in rows), ""])
    (tmp_path / "my table.csv").write_text(text, "utf-8-sig")
    words = EVOLVE, tmp_path / "my table.csv", "--population", 4000, "--device", compiling
    first, second = run(*words), run(*words)
    assert first.stdout == second.stdout
    assert "GP operations a second" in first.stderr
    fresh = dict(zip("abc", np.random.default_rng(1).uniform(-9, 9, (3, 50)), strict=True))
    np.testing.assert_allclose(eval(first.stdout.splitlines()[0], None, fresh), planted(**fresh))


def test_evolution_finds_a_multiplexer(compiling):
    done = run(EVOLVE, "--multiplexer", 6, "--population", 4000, "--device", compiling)
    formula, verdict = done.stdout.splitlines()
    assert verdict == "wrong in 0 of 64 cases"
    for bits in itertools.product((0, 1), repeat=6):
        names = dict(zip(["a0", "a1", "d0", "d1", "d2", "d3"], bits, strict=True))
        assert eval(formula, names) & 1 == bits[2 + bits[0] + 2 * bits[1]]


def test_the_interpreter_agrees_with_numpy(compiling, monkeypatch):
    monkeypatch.syspath_prepend(EVOLVE.parent)
    from evolve import ARITHMETIC
    from population import Population, spelt

    data = np.random.default_rng(0).uniform(1, 2, (4, 777)).astype("float32")
    population = Population(nd.asarray(data[:3]), nd.asarray(data[3]), 200, seed=0)
    population.evolve(5, 0)
    parts = population.programs.tolist(), population.lengths.tolist(), population.errors.tolist()
    for program, length, error in zip(*parts, strict=True):
        values = eval(
            spelt(program[:length], ARITHMETIC, "abc"), dict(zip("abc", data, strict=False))
        )
        np.testing.assert_allclose(error, ((values - data[3]) ** 2).sum(), 1e-5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1,2\n3,4", "must name"), ("x;y\n1,5;2", "line 2"), ("x,y\n1\n", "1 cells"), ("", "names")],
)
def test_an_unfit_table_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "table.csv").write_text(text)
    done = run(EVOLVE, tmp_path / "table.csv", "--device", "cpu")
    assert done.returncode == 1
    assert done.stderr.startswith("cannot read")
    assert cause in done.stderr


def test_the_adaptive_mandelbrot_equals_the_flat_one(cuda):
    done = run(EXAMPLES / "mandelbrot" / "mandelbrot.py", "--size", 2048)
    assert done.stdout.endswith("\n0 of 4194304 pixels differ\n"), done.stderr


@pytest.mark.parametrize(
    ("attempt", "report"),
    [
        ("broken", "which has size 100, at line 3"),
        ("plain", "no findings"),
        ("padded", "no findings"),
    ],
)
def test_the_guides_transposes_are_as_it_says(compiling, attempt, report, monkeypatch):
    monkeypatch.setenv("NDGPU_DEVICE", compiling.name)
    done = command("check", EXAMPLES / "tuning" / "transpose.py", attempt)
    assert report in done.stderr
    assert done.stdout == ("" if attempt == "broken" else "right\n")
