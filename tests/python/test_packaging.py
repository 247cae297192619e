"""Other people's builds can find the library, link it, and count on its C interface."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nanobind
import ndgpu as nd
import pytest
from helpers import run_python

ROOT = Path(__file__).parents[2]
PACKAGE = Path(nd._core.__file__).parent
TOOLS = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **{"env": TOOLS} | options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def config(*settings):
    return run(sys.executable, "-m", "ndgpu", "config", *settings)


def require(tool):
    if shutil.which(tool) is None:
        pytest.skip(f"{tool} is not installed")


def c_declarations():
    """Each function, struct and enumeration of the C header, as the compiler reads it."""
    text = run(
        "cc",
        "-std=c99",
        "-pedantic-errors",
        "-E",
        "-P",
        "-I",
        ROOT / "include",
        ROOT / "include/ndgpu/ndgpu.h",
    )
    text = " ".join(text.replace('__attribute__((visibility("default")))', "\0").split())
    types = re.findall(r"typedef (?:struct|enum) \{[^}]*\} ndgpu_\w+", text)
    return {
        re.sub(r"\s*([^\w\s])\s*", r"\1", it).strip()
        for it in types + re.findall(r"\0([^;]*);", text)
    }


def test_the_c_abi_keeps_all_that_it_has_had():
    pinned = (ROOT / "tests" / "c_abi.txt").read_text().splitlines()
    declared = c_declarations()
    assert not set(pinned) - declared, "these have changed or gone"
    assert not declared - set(pinned), "add these to tests/c_abi.txt"


def test_the_library_exports_its_public_names_and_no_others():
    listing = run("nm", "--dynamic", "--defined-only", "--demangle", PACKAGE / "libndgpu.so.0")
    names = [line.split(maxsplit=2)[2] for line in listing.splitlines()]
    functions = {it for it in names if it.startswith("ndgpu_")}
    assert functions == set(re.findall(r"(ndgpu_\w+)\(", " ".join(c_declarations())))
    words = set(re.findall(r"\w+", "".join(it.read_text() for it in ROOT.glob("include/ndgpu/*"))))
    for name in set(names) - functions:
        assert re.match(r"(?:.* for )?ndgpu::(\w+)", name)[1].removesuffix("_like") in words, name


def test_one_array_passes_through_modules_in_c_and_cpp(tmp_path):
    source = shutil.copytree(ROOT / "examples" / "extensions", tmp_path / "source")
    settings = [f"-Dndgpu_DIR={config('--cmake-dir')}", f"-Dnanobind_DIR={nanobind.cmake_dir()}"]
    run(
        "cmake",
        "-S",
        source,
        "-B",
        tmp_path,
        "-GNinja",
        f"-DPython_EXECUTABLE={sys.executable}",
        *settings,
    )
    run("cmake", "--build", tmp_path)
    code = f"""
        import sys
        sys.path.insert(0, {str(tmp_path)!r})
        import in_c, in_cpp
        print(in_cpp.add_one(in_c.twice(nd.arange(3))), nd.stats()["launches"])
        print(nd.stats()["launches"])
        for function in (in_c.twice, in_cpp.add_one):
            try:
                function([1])
            except TypeError:
                print("refused")
    """
    assert run_python(code).splitlines() == ["[1 3 5] 0", "1", "refused", "refused"]


def test_a_c_program_builds_with_the_packages_flags(tmp_path):
    run(
        "cc",
        ROOT / "examples/distance.c",
        "-o",
        tmp_path / "a",
        *shlex.split(config("--cflags", "--libs")),
    )
    assert "[ 5. 13.]" in run(tmp_path / "a")


def test_an_installed_copy_can_be_moved_and_found_by_pkg_config(tmp_path):
    require("pkg-config")
    build = PACKAGE.parents[1]
    if not (build / "CMakeCache.txt").exists():
        pytest.skip("the package is not in a build folder")
    run("cmake", "--install", build, "--prefix", tmp_path / "first")
    (found,) = (tmp_path / "first").rename(tmp_path / "moved").glob("**/pkgconfig")
    assert (found.parent / "cmake/ndgpu/ndgpuConfig.cmake").exists()
    environment = TOOLS | {"PKG_CONFIG_PATH": str(found), "LD_LIBRARY_PATH": str(found.parent)}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "ndgpu", env=environment))
    run("c++", "-std=c++20", ROOT / "examples/distance.cpp", "-o", tmp_path / "a", *flags)
    assert "[ 5. 13.]" in run(tmp_path / "a", env=environment)


def test_rust_calls_the_c_interface(tmp_path):
    require("rustc")
    links = [f"-Clink-arg={it}" for it in shlex.split(config("--libs"))]
    run("rustc", ROOT / "examples/distance.rs", "-o", tmp_path / "a", *links)
    assert run(tmp_path / "a") == "[5.0, 13.0]"
