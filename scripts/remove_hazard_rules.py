"""Takes each of the planner's hazard rules out in turn, and requires a random program to notice.

It works on a copy of the tree, in build/teeth.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
COPY = ROOT / "build" / "teeth"

# What each rule does, its file in src/plan, its text, and what stands there without it.
RULES = [
    ("a read is not put off past a write", "fusion.cpp",
     "if (!hazards_.may_read(", "if (false && !hazards_.may_read("),
    ("a write is not put off past a read", "hazards.hpp",
     "!blocked(slot.reads, edge.reach(), draft, nullptr)", "true"),
    ("a write is not put off past a write", "hazards.hpp",
     "!blocked(slot.writes, edge.reach(), draft, nullptr)", "true"),
    ("a kernel overwrites only the element that it reads", "hazards.hpp",
     " || store.address != *harmless_store", ""),
    ("a scatter may write any element", "hazards.hpp", "store.anywhere || ", ""),
    ("a gather, or a view as another dtype, may read any element", "hazards.hpp",
     "edge.anywhere != nullptr ? nullptr : address", "address"),
    ("a reduction reads other elements than it writes", "fusion.cpp",
     "node.folded == 0 ? &address : nullptr", "&address"),
    ("what is read from memory is stored", "fusion.cpp", " || !hazards_.reads(slot).empty()", ""),
    ("a buffer is handed on only where it is read in step", "buffers.cpp",
     "in_step && ", "(in_step || true) && "),
    ("a shared buffer is never swapped", "graph.cpp", " || tape_.storages[storage].shared", ""),
    ("a spare buffer is used again only for the same region", "graph.cpp",
     " && same_elements(*state.spare_region, region)", ""),
    ("a write in part ends what a storage is known to equal", "graph.cpp",
     "      state.producer = none;\n", ""),
]  # fmt: skip


def build() -> None:
    command = ["cmake", "--build", COPY / "build", "--target", "_core"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def is_noticed() -> bool:
    tests = ROOT / "tests" / "python" / "test_random_programs.py"
    command = [sys.executable, "-m", "pytest", "-x", "--device=cpu", tests]
    environment = os.environ | {"PYTHONPATH": str(COPY / "build" / "python")}
    return subprocess.run(command, env=environment, capture_output=True).returncode != 0


def main() -> None:
    shutil.copytree(ROOT, COPY, ignore=shutil.ignore_patterns(".*", "build"), dirs_exist_ok=True)
    for _, name, _, _ in RULES:  # An earlier run built them with a rule missing.
        (COPY / "src" / "plan" / name).touch()
    settings = ["-GNinja", "-DNDGPU_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"]
    subprocess.run(["cmake", "-S", COPY, "-B", COPY / "build", *settings], check=True)
    build()
    if is_noticed():
        sys.exit("the random programs fail with every rule in place")
    missed = 0
    for rule, name, text, without in RULES:
        if sys.argv[1:] and not any(it in rule for it in sys.argv[1:]):
            continue
        path = COPY / "src" / "plan" / name
        whole = path.read_text()
        if whole.count(text) != 1:
            sys.exit(f"{name} no longer has this once: {text}")
        path.write_text(whole.replace(text, without))
        try:
            build()
        finally:
            path.write_text(whole)
        noticed = is_noticed()
        missed += not noticed
        print("noticed:" if noticed else "MISSED:", rule, flush=True)
    sys.exit(missed != 0)


if __name__ == "__main__":
    main()
