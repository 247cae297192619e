"""Only missing hardware skips a test, unless the host is declared to be offline."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import ndgpu as nd
import pytest

TESTS = Path(__file__).parents[1]
SAMPLES = {
    "test_calls.py": """
import pytest
from requirements import import_required
def test_hardware(): pytest.skip("hardware: needs CUDA")
def test_package(): import_required("no_such_package")
@pytest.mark.skip(reason="no such tool")
def test_marked(): pass
""",
    "test_module.py": """
from requirements import import_required
import_required("no_such_package")
""",
}


@pytest.mark.parametrize(
    ("offline", "summary"), [("", "1 failed, 1 skipped, 2 errors"), ("1", "4 skipped")]
)
def test_a_skip_for_missing_software_fails_the_run(tmp_path, offline, summary):
    shutil.copy(TESTS / "conftest.py", tmp_path)
    shutil.copy(TESTS / "python" / "requirements.py", tmp_path)
    for name, text in SAMPLES.items():
        (tmp_path / name).write_text(text)
    options = ["--disable-plugin-autoload", "--continue-on-collection-errors", "--device=cpu", "-q"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options],
        cwd=tmp_path,
        env=os.environ | {"NDGPU_TEST_OFFLINE": offline},
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines()[-1].startswith(summary), done.stdout
    assert (done.returncode == 0) == bool(offline)


def test_the_suite_has_an_opencl_device():
    """Without one, the OpenCL cases would not even be collected."""
    if not any(it.name.startswith("opencl") for it in nd.devices()):
        pytest.skip(f"no OpenCL driver is usable:\n{nd.doctor()}")
