"""Imports of the packages that an offline host may lack.

The skip that one raises fails the test, unless NDGPU_TEST_OFFLINE=1; see tests/conftest.py.
"""

import importlib

import pytest


def import_required(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        pytest.skip(f"cannot import {name}: {error}", allow_module_level=True)
