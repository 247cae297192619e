"""The error for a name that a module lacks."""

from types import ModuleType


def missing(module: str, model: ModuleType, name: str) -> AttributeError:
    """It says so if `model`, the module of NumPy's that this one follows, has the name."""
    if name.startswith("_") or name not in dir(model):
        return AttributeError(f"module '{module}' has no attribute '{name}'")
    return AttributeError(
        f"{module}.{name} is not supported; for {model.__name__}.{name}, "
        "copy arrays to the host with to_numpy()"
    )
