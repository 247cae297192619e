"""Random arrays, with the methods of NumPy's `Generator` and its legacy functions.

The bits come from Philox, so a seed gives the same numbers on every device, though not NumPy's.
"""

import operator
from collections.abc import Callable, MutableSequence, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ndgpu import _core
from ndgpu._core import Array
from ndgpu._core import Philox as Philox
from ndgpu._missing import missing

Size = int | Sequence[int] | None


def _drawing(function: Callable[..., Array]) -> Callable[..., Array]:
    def method(self: "Generator", *args: Any, **kwargs: Any) -> Array:
        return function(self.bit_generator, *args, **kwargs)

    method.__doc__ = function.__doc__
    return method


def _fill_output(function: Callable[..., Array], parameter_count: int) -> Callable[..., Array]:
    """As `_drawing`, but `out` gives the size if that is left out."""

    def method(self: "Generator", *args: Any, **kwargs: Any) -> Array:
        out = kwargs.get("out")
        if out is not None and len(args) <= parameter_count and kwargs.get("size") is None:
            kwargs["size"] = out.shape
        return function(self.bit_generator, *args, **kwargs)

    method.__doc__ = function.__doc__
    return method


def _stream(seed: Any) -> Philox:
    if seed is None or isinstance(seed, Philox):
        return seed or Philox()
    numbers = [operator.index(it) for it in (seed if np.ndim(seed) else [seed])]
    if min(numbers) < 0:
        raise ValueError(f"seed: {min(numbers)} is negative")
    if len(numbers) == 1 and numbers[0] < 2**64:
        return Philox(numbers[0])
    import hashlib  # It is slow to import.

    digest = hashlib.blake2b(" ".join(map(hex, numbers)).encode(), digest_size=8).digest()
    return Philox(int.from_bytes(digest, "little"))


class Generator:
    def __init__(self, bit_generator: Philox) -> None:
        self.bit_generator = bit_generator

    beta = _drawing(_core._random_beta)
    binomial = _drawing(_core._random_binomial)
    bits = _drawing(_core._random_bits)
    chisquare = _drawing(_core._random_chisquare)
    exponential = _drawing(_core._random_exponential)
    gamma = _drawing(_core._random_gamma)
    lognormal = _drawing(_core._random_lognormal)
    normal = _drawing(_core._random_normal)
    permutation = _drawing(_core._random_permutation)
    poisson = _drawing(_core._random_poisson)
    random = _fill_output(_core._random_random, 0)
    standard_exponential = _fill_output(_core._random_standard_exponential, 0)
    standard_gamma = _fill_output(_core._random_standard_gamma, 1)
    standard_normal = _fill_output(_core._random_standard_normal, 0)
    uniform = _drawing(_core._random_uniform)

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
        **kwargs: Any,
    ) -> Array:
        """A sample of `a`, or of `range(a)`. Its order is random even with `shuffle=False`."""
        return _core._random_choice(self.bit_generator, a, size, replace, p, axis, **kwargs)

    def integers(
        self, low: ArrayLike, high: ArrayLike | None = None, *args: Any, **kwargs: Any
    ) -> Array:
        """Integers from `low` up to `high`; also takes `size`, `dtype`, `endpoint` and `device`."""
        end = low if high is None else high
        # The core sees an integer past 64 bits as its nearest double, which may be 2**64.
        if isinstance(end, int) and end > 2**64:
            raise ValueError(f"integers: high = {end} is out of bounds for every dtype")
        return _core._random_integers(self.bit_generator, low, high, *args, **kwargs)

    def shuffle(self, x: Array | MutableSequence[Any], axis: int = 0) -> None:
        if isinstance(x, Array):
            _core._random_shuffle(self.bit_generator, x, axis)
        elif isinstance(x, list) and axis == 0:
            x[:] = [x[it] for it in self.permutation(len(x), device="cpu").tolist()]
        else:
            raise TypeError(f"shuffle: takes an ndgpu array or a list, not {type(x).__name__}")

    def spawn(self, n_children: int) -> list["Generator"]:
        return [Generator(self.bit_generator.spawn()) for _ in range(n_children)]


def default_rng(seed: Any = None) -> Generator:
    return seed if isinstance(seed, Generator) else Generator(_stream(seed))


class RandomState(Generator):
    """NumPy's legacy names."""

    def __init__(self, seed: Any = None) -> None:
        super().__init__(_stream(seed))

    def seed(self, seed: Any = None) -> None:
        self.bit_generator._become(_stream(seed))

    def rand(self, *shape: int) -> Array:
        return self.random(shape)

    def randn(self, *shape: int) -> Array:
        return self.standard_normal(shape)

    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = int,
    ) -> Array:
        return self.integers(low, high, size, dtype)


_shared = RandomState()
beta = _shared.beta
binomial = _shared.binomial
chisquare = _shared.chisquare
choice = _shared.choice
exponential = _shared.exponential
gamma = _shared.gamma
lognormal = _shared.lognormal
normal = _shared.normal
permutation = _shared.permutation
poisson = _shared.poisson
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
seed = _shared.seed
shuffle = _shared.shuffle
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
uniform = _shared.uniform
random = random_sample = ranf = sample = _shared.random


def __getattr__(name: str) -> Any:
    raise missing(__name__, np.random, name)
