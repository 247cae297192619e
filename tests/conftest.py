"""Runs tests on every device present, or on those named with --device.

Only missing hardware may skip a test, and the reason then starts with "hardware: ". Any other skip
is a failure, unless NDGPU_TEST_OFFLINE=1 declares a host that cannot install what it lacks.
"""

import os
import tempfile

import ndgpu as nd
import pytest


def pytest_addoption(parser):
    parser.addoption("--device", action="append", help="test only this device; may be repeated")


def pytest_configure(config):
    os.environ["SCIPY_ARRAY_API"] = "1"
    nd.set_interpreting(False)  # Or the tests' small arrays would seldom meet a generated kernel.
    if "NDGPU_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        os.environ["NDGPU_CACHE_DIR"] = folder.name


def fail_unexpected_skip(report):
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_skip and os.environ.get("NDGPU_TEST_OFFLINE") != "1":
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not reason.startswith("hardware: "):
            report.outcome = "failed"
            report.longrepr = (
                f"{reason}\nOnly missing hardware may skip a test. `make test` installs the "
                "software; on an offline host, set NDGPU_TEST_OFFLINE=1"
            )
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_unexpected_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A test that needs a library or a module which is missing is skipped, by the same rule."""
    try:
        return (yield)
    except (RuntimeError, ModuleNotFoundError) as error:
        if isinstance(error, ModuleNotFoundError) or "is needed, and was not found" in str(error):
            pytest.skip(str(error))
        raise


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_unexpected_skip((yield))


def pytest_report_header(config):
    return [f"{name}: {nd.Device(name).description}" for name in device_names(config)]


def device_names(config):
    return config.getoption("device") or [device.name for device in nd.devices()]


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", device_names(metafunc.config), indirect=True)


@pytest.fixture
def device(request):
    with nd.device(request.param) as chosen:
        yield chosen


@pytest.fixture
def cpu():
    """For behaviour that is settled before any device is involved."""
    with nd.device("cpu") as chosen:
        yield chosen


@pytest.fixture
def cuda(device):
    if not device.name.startswith("cuda"):
        pytest.skip("hardware: needs CUDA")


@pytest.fixture
def compiling(device):
    """A device that runs users' kernels."""
    if device == "cpu":
        pytest.skip("hardware: the CPU has no compiler")
    return device


@pytest.fixture(params=["fused", "unfused", "interpreted"])
def either_way(request, device):
    with nd.fusion(request.param != "unfused"), nd.interpreting(request.param == "interpreted"):
        yield
