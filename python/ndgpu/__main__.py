"""The `ndgpu` command and its arguments."""

import argparse
import sys
from pathlib import Path

import ndgpu
from ndgpu import _commands


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ndgpu", description=ndgpu.__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, purpose: str, runs_script: bool = False) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose)
        if runs_script:
            command.add_argument("script", type=Path, help="a Python program")
            command.add_argument("arguments", nargs=argparse.REMAINDER, help="its own")
        return command

    it = add("doctor", "list the devices and libraries found, and those missing")
    it.add_argument("--test", action="store_true", help="try each device, and measure it")

    it = add("config", "print what a C or C++ build needs")
    for name, value in _commands.build_settings().items():
        it.add_argument(f"--{name}", dest="settings", action="append_const", const=value)

    it = add("check", "run a program in checking mode, and fail on a finding", True)
    it.add_argument("--races", action="store_true", help="run its kernels under Oclgrind too")
    it.add_argument("--allow-nans", action="store_true", help="NaNs and infinities are no finding")
    it.add_argument("--loop-limit", type=int, default=1 << 24, help="the most turns of a work item")
    it.add_argument("--log", type=Path, metavar="FILE", help="append each launch to it")
    it.add_argument("--save", type=Path, metavar="DIR", help="save the launches that fail in it")

    it = add("replay", "run a saved launch again, from the source that was saved with it")
    it.add_argument("folder", type=Path)
    it.add_argument("--device", help="a device, or oclgrind; by default the first")
    it.add_argument("--once", action="store_true", help="do not run it again to compare")

    it = add("profile", "run a program, and print a row for each kernel", True)
    it.add_argument("--trace", type=Path, metavar="FILE", help="write JSON that Perfetto opens")

    it = add("occupancy", "work out how many blocks a multiprocessor holds")
    it.add_argument("source", nargs="?", type=Path, help="a kernel to take the figures from")
    it.add_argument("--cc", help="a compute capability, such as 9.0; it needs no GPU")
    it.add_argument("--device", help="in place of --cc; by default the default device")
    it.add_argument("--threads", type=int, default=256, help="in a block; by default 256")
    it.add_argument("--registers", type=int, help="for each thread")
    it.add_argument("--shared", type=int, default=0, help="bytes, beyond those of the source")
    it.add_argument("--name", help="of one of several kernels in the source")
    it.add_argument("--language", help="portable, cuda (as for .cu), ptx or opencl")
    it.add_argument("--dtype", default="float32", help="for the source's dtype parameters")
    it.add_argument("--json", action="store_true")
    it.add_argument("--plot", type=Path, metavar="FILE", help="draw the three curves")
    return parser


def main() -> None:
    options = make_parser().parse_args()
    try:
        sys.exit(getattr(_commands, options.command)(options))
    except (ValueError, TypeError, RuntimeError, OSError, ImportError) as error:
        sys.exit(f"ndgpu: {error}")


if __name__ == "__main__":
    main()
