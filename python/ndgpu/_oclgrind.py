"""Runs a saved launch under Oclgrind, which simulates OpenCL and sees races."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Oclgrind lacks some of what LLVM makes of optimised code, and of an inlined function that takes a
# restricted pointer or returns a struct.
BUILD_OPTIONS = "-cl-opt-disable -Dalways_inline="


def find_driver() -> Path:
    prefix = Path(shutil.which("oclgrind") or "/usr/bin/oclgrind").resolve().parents[1]
    for folder in ["lib/oclgrind", "lib", "lib64"]:
        if (path := prefix / folder / "liboclgrind-rt-icd.so").exists():
            return path
    raise RuntimeError("Oclgrind was not found; install it, such as with: apt install oclgrind")


def _summary(report: str, source: list[str]) -> str:
    """Its first line, and the user's lines that it names."""
    numbers = sorted({int(it) for it in re.findall(r"At line (\d+)", report)})
    quoted = [f"\n  line {it}: {source[it - 1].strip()}" for it in numbers if 0 < it <= len(source)]
    title = re.sub(r" at (\w+) memory address \w+", r" in \1 memory", report.splitlines()[0])
    return title + ("; is a BARRIER missing?" if "race in local" in title else "") + "".join(quoted)


def findings_in(folder: Path) -> list[str]:
    """Of a large launch, only the first and the last group are run."""
    grid = re.search(r"^grid \d (.*)", (folder / "launch.txt").read_text("utf-8-sig"), re.MULTILINE)
    is_large = grid is None or any(int(it) > 16 for it in grid[1].split())
    with tempfile.TemporaryDirectory() as vendors:
        Path(vendors, "oclgrind.icd").write_text(str(find_driver()))
        environment = {
            name: it
            for name, it in os.environ.items()
            if not name.startswith(("OCL_ICD", "NDGPU_"))
        }
        environment |= {
            "OCL_ICD_VENDORS": vendors,
            "NDGPU_CACHE_DIR": vendors,
            "OCLGRIND_DATA_RACES": "1",
            "OCLGRIND_QUICK": str(int(is_large)),
            "OCLGRIND_BUILD_OPTIONS": BUILD_OPTIONS,
        }
        command = [
            sys.executable,
            "-m",
            "ndgpu",
            "replay",
            "--device=opencl:0",
            "--once",
            "--",
            str(folder),
        ]
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, errors="replace"
        )
    source = (folder / "source.txt").read_text("utf-8-sig", "replace").split("\n")
    reports = re.findall(r"^\S.*\n(?:\t.*\n)+", done.stderr, re.MULTILINE)
    findings = list(dict.fromkeys(_summary(it, source) for it in reports))
    return findings or ([done.stderr.strip()] if done.returncode else [])
