"""What each of the `ndgpu` commands does. Each returns its exit status."""

import dataclasses
import json
import runpy
import shlex
import sys
import tempfile
import traceback
from argparse import Namespace
from pathlib import Path

import ndgpu as nd
from ndgpu import _oclgrind


def build_settings() -> dict[str, str]:
    """What a C or C++ build needs, to use the library that this package holds."""
    folder = Path(nd._core.__file__).parent
    library = f"libndgpu.so.{nd.__version__.split('.')[0]}"
    return {
        "cmake-dir": str(folder / "cmake" / "ndgpu"),
        "cflags": shlex.join([f"-I{folder / 'include'}"]),
        "libs": shlex.join([str(folder / library), "-Xlinker", f"-rpath={folder}"]),
    }


def config(options: Namespace) -> int:
    if not options.settings:
        raise ValueError("config: give --cmake-dir, --cflags or --libs")
    print(*options.settings)
    return 0


def doctor(options: Namespace) -> int:
    print(nd.doctor(), end="")
    if not options.test:
        return 0
    print("Tests")
    status = 0
    for device in nd.devices():
        try:
            rate, launch = nd._core._test_device(device)
            verdict = f"passed; a copy moves {rate / 1e9:,.0f} GB/s, "
            verdict += f"and a launch takes {1e6 * launch:.1f} us"
        except (RuntimeError, MemoryError) as error:
            verdict, status = f"FAILED: {error}", 1
        print(f"  {device}  {verdict}", flush=True)
    return status


def _run_script(options: Namespace) -> int:
    """As `python` would, up to and with the work that it leaves pending."""
    script: Path = options.script
    script.open().close()
    sys.argv = [str(script), *options.arguments]
    sys.path.insert(0, str(script.resolve().parent))
    status = 0
    try:
        try:
            _variables = runpy.run_path(str(script), run_name="__main__")
        except SystemExit as end:
            if not isinstance(end.code, int | None):
                print(end.code, file=sys.stderr)
            status = end.code if isinstance(end.code, int) else int(end.code is not None)
        nd.synchronize()
    except nd.CheckError:
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return status


def _conclude(findings: list[str], script_status: int = 0) -> int:
    sys.stdout.flush()
    for omission in nd._core._take_omissions():
        print(f"not checked: {omission}", file=sys.stderr)
    for finding in findings:
        print(f"finding: {finding}", file=sys.stderr)
    count = len(findings)
    verdict = f"{count or 'no'} finding{'s' * (count != 1)}"
    if script_status:
        failure = f"the script failed with status {script_status}, so the check is incomplete"
        verdict = f"{verdict}; {failure}" if count else failure
    print(f"ndgpu: {verdict}", file=sys.stderr)
    return 1 if count else script_status


def check(options: Namespace) -> int:
    if options.races:
        _oclgrind.find_driver()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.save or (Path(scratch) if options.races else None)
        earlier = set(folder.glob("*")) if folder else set()
        with nd.checking(
            nans=not options.allow_nans,
            loop_limit=options.loop_limit,
            log=options.log,
            save=folder,
            save_all=options.races,
        ):
            status = _run_script(options)
        findings = [it.partition(f"\n  saved in {scratch}")[0] for it in nd.take_findings()]
        for saved in sorted(set(folder.glob("*")) - earlier) if folder and options.races else []:
            name = saved.name.rpartition("-")[0]
            if (
                "\nlanguage cuda\n" in (text := (saved / "launch.txt").read_text())
                or "\nlanguage ptx\n" in text
            ):
                print(
                    f"ndgpu: Oclgrind cannot run {name}, which is for CUDA alone", file=sys.stderr
                )
                continue
            findings += [f"{name}: {it}" for it in _oclgrind.findings_in(saved)]
    return _conclude(list(dict.fromkeys(findings)), status)


def replay(options: Namespace) -> int:
    if options.device == "oclgrind":
        return _conclude(_oclgrind.findings_in(options.folder))
    try:
        arrays = nd.replay(
            options.folder, options.device or nd.devices()[0], compares=not options.once
        )
    except nd.CheckError:
        return _conclude(nd.take_findings())
    print(*map(repr, arrays), sep="\n")
    return _conclude([])


def profile(options: Namespace) -> int:
    with nd.profile() as it:
        status = _run_script(options)
    if options.trace:
        it.save_trace(options.trace)
    return status


def occupancy(options: Namespace) -> int:
    if options.cc and options.device:
        raise ValueError("occupancy: give --cc or --device, not both")
    kernel = None
    if options.source:
        language = options.language or {".cu": "cuda", ".ptx": "ptx"}.get(
            options.source.suffix, "portable"
        )
        kernel = nd.Kernel(options.source.read_text("utf-8-sig"), options.name, language=language)
    cc, registers, shared = options.cc, options.registers, options.shared
    known = {}
    if kernel or not cc:
        found = nd.resources(kernel, cc=cc, device=options.device, dtype=options.dtype)
        cc, shared = found.cc, shared + found.shared
        registers = found.registers if registers is None else registers
        known = dataclasses.asdict(found)
        if not cc or (kernel and registers is None):
            return _show_limits(found, options)
    if registers is None:
        raise ValueError("occupancy: give --registers, or a kernel's source")
    it = nd.occupancy(cc, options.threads, registers, shared)
    if options.json:
        print(json.dumps(known | dataclasses.asdict(it), indent=2))
    else:
        print(
            it,
            f"\n{'spills':<17}{known['spill_bytes']} bytes" if known.get("spill_bytes") else "",
            sep="",
        )
    if options.plot:
        it.plot(options.plot)
    return int(bool(it.problem))


def _show_limits(found: nd.KernelResources, options: Namespace) -> int:
    """For a device whose multiprocessors are not known."""
    shared = found.shared + options.shared
    problem = ""
    if options.threads > found.largest_block:
        problem = f"a block has at most {found.largest_block} threads, not {options.threads}"
    if shared > found.most_shared:
        problem = f"a block has at most {found.most_shared} bytes of shared memory, not {shared}"
    unknown = dict.fromkeys(["registers", "active_blocks", "occupancy"])
    rows = {
        "largest_block": found.largest_block,
        "shared": shared,
        "most_shared": found.most_shared,
    }
    if options.json:
        print(json.dumps(rows | unknown | {"problem": problem}, indent=2))
    else:
        for name, value in (
            rows | unknown | ({"cannot_launch": problem} if problem else {})
        ).items():
            print(f"{name.replace('_', ' '):<17}{'unknown' if value is None else value}")
    if options.plot:
        raise ValueError(
            "occupancy: this device's occupancy is unknown, so there is nothing to plot"
        )
    return int(bool(problem))
