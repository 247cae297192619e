"""Genetic programming: finds a formula that fits a table, or a Boolean multiplexer."""

import argparse
import sys
from pathlib import Path

import ndgpu as nd
from population import MOST_TERMINALS, Population, spelt
from table import read_table

CONSTANTS = [1, 2, 3, 0.5]
ARITHMETIC = ["({} + {})", "({} - {})", "({} * {})", "({} / {})"]
LOGIC = ["({} & {})", "({} | {})", "~({} & {})", "~({} | {})"]


def regression(path: Path) -> tuple[nd.Array, nd.Array, list[str]]:
    """The inputs, the targets, and the inputs' names."""
    names, rows = read_table(path)
    if len(names) - 1 + len(CONSTANTS) > MOST_TERMINALS:
        raise ValueError(f"it has more than {MOST_TERMINALS - len(CONSTANTS)} inputs")
    table = nd.asarray([[*CONSTANTS, *row] for row in rows], nd.float32).T.copy()
    return table[:-1], table[-1], [*map(str, CONSTANTS), *names[:-1]]


def multiplexer(address_bits: int) -> tuple[nd.Array, nd.Array, list[str]]:
    """The same for every case of the address and data bits, with 32 cases to a word."""
    names = [f"a{it}" for it in range(address_bits)] + [f"d{it}" for it in range(2**address_bits)]
    cases = nd.arange(2 ** len(names), dtype=nd.uint32).reshape(-1, 32)

    def packed(positions: nd.Array) -> nd.Array:
        return (((cases >> positions) & 1) << nd.arange(32, dtype=nd.uint32)).sum(-1, nd.uint32)

    inputs = packed(nd.arange(len(names), dtype=nd.uint32)[:, None, None])
    return inputs, packed(address_bits + cases % 2**address_bits), names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    problem = parser.add_mutually_exclusive_group(required=True)
    problem.add_argument("table", nargs="?", type=Path, help="CSV with names; the target is last")
    problem.add_argument("--multiplexer", type=int, choices=[6, 11, 20], help="its inputs")
    parser.add_argument("--population", type=int, default=20_000)
    parser.add_argument("--generations", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", help="by default the first, since 'cpu' has no compiler")
    options = parser.parse_args()
    if options.population < 2 or min(options.generations, options.seed) < 0:
        parser.error("the population must be at least 2, and no number negative")
    nd.set_default_device(options.device or nd.devices()[0])
    if options.multiplexer:
        inputs, targets, names = multiplexer({6: 2, 11: 3, 20: 4}[options.multiplexer])
        enough = 0.5
    else:
        try:
            inputs, targets, names = regression(options.table)
        except (OSError, ValueError) as cause:
            sys.exit(f"cannot read {options.table}: {cause}")
        enough = 1e-10 * float((targets**2).sum())

    population = Population(inputs, targets, options.population, options.seed)
    program, error = population.evolve(options.generations, enough)
    print(spelt(program, LOGIC if options.multiplexer else ARITHMETIC, names))
    if options.multiplexer:
        print(f"wrong in {error:.0f} of {32 * targets.size} cases")
    else:
        print(f"root mean square error {(error / targets.size) ** 0.5:.3g} in {targets.size} cases")
    if population.seconds:
        rate = population.operations / population.seconds / 1e9
        print(f"{rate:,.1f} billion GP operations a second", file=sys.stderr)


if __name__ == "__main__":
    main()
