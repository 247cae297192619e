"""Environment variables, the kernel cache, and the commands, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import run_python
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_importing_starts_no_driver():
    maps = run_python("print(open('/proc/self/maps').read())")
    assert "libndgpu" in maps
    assert "libOpenCL" not in maps
    assert "libcuda" not in maps


@pytest.mark.parametrize(
    "use",
    [
        "nd.ones(2, nd.bfloat16).dtype",
        "nd.asarray([1.5], 'bfloat16').to_numpy().dtype",
        "nd.ones(2).astype('bfloat16').sum().to_numpy().dtype",
        "nd.finfo('bfloat16').dtype",
        "nd.can_cast('bool', 'bfloat16') and nd.bfloat16.__name__",
    ],
)
def test_bfloat16s_package_is_imported_only_when_it_is_used(use, tmp_path):
    code = f"""
        import sys
        x = nd.ones(2, "float16") + 1
        nd.savez({str(tmp_path / "x")!r}, x)
        print(x, nd.finfo(x).bits, nd.isdtype(x.dtype, "numeric"), "ml_dtypes" in sys.modules)
        print({use})
    """
    assert run_python(code, NDGPU_DEVICE="cpu") == "[2. 2.] 16 True False\nbfloat16"


def test_the_device_and_fusion_follow_the_environment(device):
    code = "x = nd.ones(3) + 1; print(x.device, nd.stats()['launches'])"
    assert run_python(code, NDGPU_DEVICE=device, NDGPU_FUSE=0) == f"{device} 2"


@pytest.mark.parametrize(
    "name", ["NDGPU_DEVICE", "NDGPU_FUSE", "NDGPU_MEMORY_LIMIT", "NDGPU_THREADS"]
)
def test_a_bad_setting_is_an_error_that_shows_it(name):
    code = """
        try:
            nd.ones(3).sum().item()
        except ValueError as error:
            print(error)
    """
    assert "'lots'" in run_python(code, **{"NDGPU_DEVICE": "cpu", name: "lots"})


def test_doctor_lists_each_device_and_accounts_for_each_driver(device):
    report = subprocess.check_output([sys.executable, "-m", "ndgpu", "doctor"], text=True)
    assert f"{device}  {device.description}" in report
    assert "CUDA" in report
    assert "OpenCL" in report


def quantize(*arguments):
    command = [sys.executable, ROOT / "examples" / "quantize.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_photograph_job_writes_64_colours(device, tmp_path, monkeypatch):
    monkeypatch.setenv("NDGPU_DEVICE", device.name)
    pixels = np.random.default_rng(0).integers(0, 256, (60, 90, 3), "uint8")
    Image.fromarray(pixels).save(tmp_path / "my photo.png")
    done = quantize(tmp_path / "my photo.png", "--folder", tmp_path)
    assert done.returncode == 0, done.stderr
    with Image.open(tmp_path / "my photo-64-colours.png") as result:
        assert (result.size, len(result.getcolors())) == ((90, 60), 64)


def test_the_photograph_job_names_a_file_that_it_cannot_read(tmp_path):
    (tmp_path / "notes.jpg").write_text("not a picture")
    done = quantize(tmp_path / "notes.jpg")
    assert done.returncode == 1
    assert done.stderr.startswith(f"cannot read the picture {tmp_path / 'notes.jpg'}")
