"""A population of programs that lives on a device, and is scored and bred there."""

from collections.abc import Sequence
from pathlib import Path

import ndgpu as nd

LENGTH = 127
OPERATIONS = 4
MOST_TERMINALS = 256 - OPERATIONS
SOURCE = (Path(__file__).parent / "kernels.cl").read_text()
# The shape of a full tree of depth 3: an operation stands wherever there is a 1.
FIRST_SHAPE = [0, 0, 1, 0, 0, 1, 1] * 2 + [1]


class Population:
    """`inputs` has a row for each terminal. Of uint32, they hold 32 Boolean cases in each word."""

    def __init__(self, inputs: nd.Array, targets: nd.Array, size: int, seed: int) -> None:
        boolean = inputs.dtype == nd.uint32
        options = [f"-DLENGTH={LENGTH}", f"-DBOOLEAN={int(boolean)}"]
        self._evaluate = nd.Kernel(SOURCE, "evaluate", options=options)
        self._breed = nd.Kernel(SOURCE, "breed", options=options)
        self._inputs, self._targets = inputs, targets
        self._cases = targets.size * (32 if boolean else 1)
        self._random = nd.random.default_rng(seed)
        shape = (size, len(FIRST_SHAPE))
        self.programs = nd.zeros((size, LENGTH), nd.uint8)
        self.programs[:, : shape[1]] = nd.where(
            nd.asarray(FIRST_SHAPE),
            self._random.integers(OPERATIONS, size=shape),
            self._random.integers(len(inputs), size=shape) + OPERATIONS,
        )
        self.lengths = nd.full(size, shape[1], nd.int32)
        self.errors = nd.zeros(size, nd.float32)
        self.evaluate()  # It compiles, and so is not counted.
        self.operations, self.seconds = 0, 0.0

    def evaluate(self) -> float:
        """Sets `errors`, and returns the device's seconds."""
        block = min(max(self._targets.size // 4, 32), 128)
        arguments = self.programs, self.lengths, self._inputs, self._targets, self.errors
        start = nd.Event()
        self._evaluate(*arguments, grid=self.errors.size, block=block)
        return nd.Event().seconds_since(start)

    def _scores(self, least: float) -> nd.Array:
        """Between programs that are about as good, the shorter wins."""
        errors = nd.where(nd.isnan(self.errors), nd.inf, nd.maximum(self.errors, least))
        return (errors * (1 + 1e-4 * self.lengths)).astype(nd.float32)

    def evolve(self, generations: int, enough: float) -> tuple[list[int], float]:
        """The best program and its error, once that is under `enough` or time has run out."""
        for generation in range(generations + 1):
            scores = self._scores(enough)
            best = int(scores.argmin())
            if generation == generations or float(self.errors[best]) <= enough:
                break
            children, lengths = nd.empty_like(self.programs), nd.empty_like(self.lengths)
            parents = self.programs, self.lengths, scores, len(self._inputs), self._random
            self._breed(*parents, children, lengths, size=lengths.size)
            children[0], lengths[0] = self.programs[best], self.lengths[best]
            self.programs, self.lengths = children, lengths
            self.seconds += self.evaluate()
            self.operations += int(lengths.sum()) * self._cases
        return self.programs[best, : int(self.lengths[best])].tolist(), float(self.errors[best])


def spelt(program: Sequence[int], forms: Sequence[str], terminals: Sequence[str]) -> str:
    stack: list[str] = []
    for code in program:
        if code < OPERATIONS:
            stack[-2:] = [forms[code].format(*stack[-2:])]
        else:
            stack.append(terminals[code - OPERATIONS])
    return stack[0]
