"""The occupancy calculator."""

import re
from dataclasses import dataclass
from os import PathLike

import numpy as np
from numpy.typing import DTypeLike

from ndgpu import _core
from ndgpu._core import Device, Kernel

__all__ = ["KernelResources", "Occupancy", "occupancy", "resources"]

Capability = str | float


def _number_of(cc: Capability) -> int:
    found = re.fullmatch(r"([1-9]\d?)(?:\.(\d))?|sm_([1-9]\d\d?)a?", str(cc).strip())
    if found is None:
        raise ValueError(f"occupancy: a compute capability is like 9.0 or sm_90, not {cc!r}")
    return int(found[3] or found[1] + (found[2] or "0"))


@dataclass(frozen=True)
class Occupancy:
    """A block, and how many like it one multiprocessor holds. See `ndgpu::Occupancy`."""

    cc: str
    threads: int
    registers: int
    shared: int
    active_blocks: int
    active_warps: int
    active_threads: int
    occupancy: float
    limit: str
    best_block: int
    cut_threads_to: int | None
    cut_registers_to: int | None
    cut_shared_to: int | None
    problem: str

    def __str__(self) -> str:
        block = f"{self.threads} threads, {self.registers} registers, {self.shared} shared bytes"
        rows = {"block": f"{block}, on compute capability {self.cc}"}
        if self.problem:
            rows["cannot launch"] = self.problem
        else:
            rows["active blocks"] = str(self.active_blocks)
            rows["active warps"] = str(self.active_warps)
            rows["active threads"] = str(self.active_threads)
            rows["occupancy"] = f"{self.occupancy:.1%}"
            rows["limited by"] = self.limit
        if self.best_block:
            best = occupancy(self.cc, self.best_block, self.registers, self.shared)
            rows["best block size"] = f"{self.best_block} threads, for {best.occupancy:.1%}"
        cuts = {
            "threads": self.cut_threads_to,
            "registers": self.cut_registers_to,
            "shared bytes": self.cut_shared_to,
        }
        advice = " and ".join(f"{name} to {it}" for name, it in cuts.items() if it is not None)
        if advice and self.occupancy < 1:
            rows["to gain a block"] = f"cut {advice}"
        return "\n".join(f"{name:<17}{value}" for name, value in rows.items())

    def plot(self, path: str | PathLike[str]) -> None:
        """Draws occupancy against each of the three, in the format of the file's suffix."""
        try:
            from matplotlib.figure import Figure
        except ImportError:
            raise ImportError("plot: needs matplotlib: pip install 'ndgpu[plot]'") from None
        figure = Figure(figsize=(13, 4), layout="constrained")
        own = {"threads": self.threads, "registers": self.registers, "shared": self.shared}
        panels = [
            ("threads", "threads in a block", range(1, 1025), 1),
            ("registers", "registers for each thread", range(1, 256), 1),
            ("shared", "shared memory for each block, KiB", range(0, 228 << 10, 128), 1024),
        ]
        for axes, (name, label, values, unit) in zip(
            figure.subplots(1, 3, sharey=True), panels, strict=True
        ):
            points = [(it, occupancy(self.cc, **own | {name: it})) for it in values]
            end = max((at for at, (_, it) in enumerate(points) if not it.problem), default=0) + 2
            shown = points[:end] if name == "shared" else points
            axes.step(
                [it / unit for it, _ in shown], [100 * it.occupancy for _, it in shown], where="pre"
            )
            axes.plot(
                own[name] / unit,
                100 * self.occupancy,
                "o",
                color="tab:red",
                clip_on=False,
                label="this block",
            )
            axes.set(xlabel=label, ylim=(0, 105), xlim=(0, None))
            axes.grid(alpha=0.3)
        figure.axes[0].set_ylabel("occupancy, %")
        figure.axes[-1].legend()
        verdict = self.problem or f"{self.occupancy:.1%}, limited by {self.limit}"
        figure.suptitle(
            f"Compute capability {self.cc}, {self.threads} threads, {self.registers} registers, "
            f"{self.shared} shared bytes: {verdict}"
        )
        figure.savefig(path)


def occupancy(cc: Capability, threads: int, registers: int, shared: int = 0) -> Occupancy:
    """For a compute capability from 3.0 to 12.1. It needs no GPU."""
    number = _number_of(cc)
    found = _core._occupancy(number, threads, registers, shared)
    return Occupancy(f"{number / 10:.1f}", threads, registers, shared, *found)


@dataclass(frozen=True)
class KernelResources:
    """None stands for what the driver does not tell. See `ndgpu::KernelResources`."""

    cc: str | None
    registers: int | None
    spill_bytes: int | None
    shared: int
    largest_block: int
    most_shared: int


def resources(
    kernel: Kernel | None = None,
    *,
    cc: Capability | None = None,
    device: Device | str | None = None,
    dtype: DTypeLike = np.float32,
) -> KernelResources:
    """What a kernel uses, from NVRTC for `cc` or else from a device's own compiler."""
    number, *rest = _core._resources(kernel, device, 0 if cc is None else _number_of(cc), dtype)
    return KernelResources(f"{number / 10:.1f}" if number else None, *rest)
