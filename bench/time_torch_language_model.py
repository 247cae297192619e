"""Times in eager PyTorch the step that time_language_model.cpp times in ndgpu."""

from typing import Any

import numpy as np
from libraries import open_library, print_header, print_row, seconds_per_call

SHAPES = [(256, 32), (256, 256), (256,), (256, 256), (256,)]


def main() -> None:
    library = open_library("torch")
    torch, random = library.xp, np.random.default_rng(0)
    weights = [library.upload(random.normal(0, 0.05, it).astype("float32")) for it in SHAPES]
    weights = [it.requires_grad_() for it in weights]
    embedding, hidden, hidden_bias, output, output_bias = weights
    optimizer = torch.optim.SGD(weights, lr=0.1)

    def step(contexts: Any, targets: Any) -> None:
        inputs = torch.nn.functional.embedding(contexts, embedding).flatten(1)
        middle = torch.tanh(torch.addmm(hidden_bias, inputs, hidden))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(
            torch.addmm(output_bias, middle, output), targets
        ).backward()
        optimizer.step()

    print_header("microseconds a step", "torch")
    for batch in (256, 2000):
        inputs = [library.upload(random.integers(0, 256, it)) for it in ((batch, 8), batch)]
        print_row(f"batch of {batch}", 1e6 * seconds_per_call(library, step, *inputs))


if __name__ == "__main__":
    main()
