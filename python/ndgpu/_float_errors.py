"""NumPy's settings for floating-point errors, of which kernels can follow only "ignore"."""

from typing import Any

import numpy as np

__all__ = ["errstate", "seterr"]


def _checked(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    for kind, action in settings.items():
        # "warn" is let through, since it is in the defaults that scripts put back.
        if action not in (None, "ignore", "warn"):
            raise ValueError(f"{name}: {kind}={action!r} is not supported; test with isfinite")
    return settings


def errstate(**settings: Any) -> np.errstate:
    return np.errstate(**_checked("errstate", settings))


def seterr(all: str | None = None, **settings: Any) -> Any:
    return np.seterr(**_checked("seterr", {"all": all, **settings}))
