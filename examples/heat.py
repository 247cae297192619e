"""Heat spreading in a plate that is split by rows among MPI's ranks: mpirun -n 3 python heat.py"""

import argparse
from pathlib import Path

import ndgpu as nd
import numpy as np
from mpi4py import MPI


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=1024)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--device", help="by default the GPUs in turn, or the CPU")
    parser.add_argument("--direct", action="store_true", help="this MPI reads CUDA's memory")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the plate as .npy")
    options = parser.parse_args()
    world, side = MPI.COMM_WORLD, options.side
    if side < world.size:
        parser.error(f"a side of {side} leaves some of the {world.size} ranks no row")
    family = nd.default_device().name.partition(":")[0]
    cards = [it for it in nd.devices() if it.name.startswith(family) and it.is_gpu]
    nd.set_default_device(options.device or (cards[world.rank % len(cards)] if cards else "cpu"))

    # This rank's rows, within a border. The plate's top edge is held at 1, and the others at 0.
    u = nd.zeros((len(range(world.rank, side, world.size)) + 2, side + 2), nd.float32)
    u[0] = world.rank == 0
    above = world.rank - 1 if world.rank > 0 else MPI.PROC_NULL
    below = world.rank + 1 if world.rank + 1 < world.size else MPI.PROC_NULL
    # Only these rows are lent to MPI, so work on the plate goes on fusing.
    make = nd.empty if options.direct or u.device == "cpu" else nd.empty_unified
    edges, halos = make((2, side + 2), u.dtype), make((2, side + 2), u.dtype)
    halos[0], halos[1] = u[0], u[-1]
    for _ in range(options.steps):
        edges[0], edges[1] = u[1], u[-2]
        requests = [world.Irecv(halos[i], peer) for i, peer in enumerate([above, below])]
        requests += [world.Isend(edges[i], peer) for i, peer in enumerate([above, below])]
        MPI.Request.Waitall(requests)
        u[0], u[-1] = halos
        u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4

    heat = world.reduce(float(u[1:-1].sum()))
    parts = world.gather(np.asarray(u[1:-1, 1:-1])) if options.save else None
    if parts:
        np.save(options.save, np.concatenate(parts))
    if heat is not None:
        print(f"mean temperature {heat / side**2:.6f}, from {world.size} ranks on {u.device}")


if __name__ == "__main__":
    main()
