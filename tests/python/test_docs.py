"""The examples in the manual run, and print what it says."""

import doctest
import functools
import re
import subprocess
import sys
from pathlib import Path

import ndgpu as nd
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    it for it in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if ">>>" in it.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_the_page_says(device, page):
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
    if device == "cpu" and "Kernel(" in code:
        pytest.skip("hardware: the CPU has no compiler")
    examples = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), 0)
    assert examples.examples
    try:
        doctest.DebugRunner().run(examples)
    except doctest.UnexpectedException as error:
        raise error.exc_info[1] from error
    except doctest.DocTestFailure as error:
        pytest.fail(f"{error.example.source}printed {error.got}expected {error.example.want}")


def test_the_table_of_numpys_names_is_true():
    page = (ROOT / "docs" / "numpy-names.md").read_text()
    present, absent = (re.findall(r"`(\w+)`", it) for it in page.split("**")[2:5:2])
    assert all(hasattr(nd, it) for it in present)
    assert not any(hasattr(nd, it) for it in absent)


def text_of(pattern):
    return "".join(it.read_text() for it in sorted(ROOT.glob(pattern)))


def test_the_cpp_examples_are_cut_from_tests():
    blocks = re.findall(r"```cpp\n(.*?)```", text_of("docs/*.md"), re.DOTALL)
    tests = " ".join(text_of("tests/cpp/*.cpp").split())
    assert blocks
    assert [it for it in blocks if " ".join(it.split()) not in tests] == []


def test_the_list_of_functions_is_current():
    script = ROOT / "scripts" / "list_functions.py"
    assert subprocess.check_output([sys.executable, script], text=True) == text_of(
        "docs/functions.md"
    )


def test_the_reference_is_true_and_whole():
    page = text_of("docs/reference.md").partition("## Arrays")[2]
    rows = [it.split("|") for it in page.splitlines() if it.startswith("| ")]
    python, cpp, c = (
        set(re.findall(r"`([\w.]+)`", str([it[n] for it in rows]))) for n in (2, 3, 4)
    )
    words = set(re.findall(r"\w+", text_of("include/ndgpu/*")))
    for name in python:
        functools.reduce(getattr, name.split("."), nd)
    assert cpp | {f"ndgpu_{it}" for it in c} <= words

    functions = set(re.findall(r"\w+", text_of("docs/functions.md")))
    exported = set(re.findall(r"ndgpu_(\w+?)(?:_into|_like)?\(", text_of("tests/c_abi.txt")))
    own = {
        it for it in dir(nd) if it[0] != "_" and callable(getattr(nd, it)) and not hasattr(np, it)
    }
    assert exported - functions - c == own - functions - python == set()
