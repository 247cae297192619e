"""Profiles, traces, explanations and `timeit`."""

import itertools
import json
import subprocess

import ndgpu as nd
import numpy as np
import pytest
from helpers import command, measured, next_line, slow_add


def test_a_profile_has_a_row_for_each_kernel_transfer_and_wait(device, capsys):
    with nd.profile() as profile:
        upload = next_line()
        x = nd.asarray(np.ones((300, 1000), "float32"))
        for _ in range(3):
            first = next_line()
            y = nd.logaddexp2(x, 2)
            second = next_line()
            y = y * x
            read = next_line()
            np.asarray(y)
    rows = {it.name: it for it in profile.rows}
    kernel = rows["logaddexp2, multiply"]
    assert (kernel.kind, kernel.calls, kernel.bytes) == ("kernel", 3, 3 * 2 * x.nbytes)
    assert (kernel.lines, kernel.device) == (f"{first}, {second}", device)
    assert kernel.seconds > 0 < kernel.bandwidth_share
    assert (rows["copy to the device"].lines, rows["copy to the host"].lines) == (upload, read)
    assert rows["copy to the host"].bytes == 3 * x.nbytes
    if device != "cpu":
        assert rows["compile"].lines == rows["wait to read"].lines == read
    if device.name.startswith("cuda"):
        assert (kernel.registers > 0, kernel.spill_bytes, 0 < kernel.occupancy <= 1) == (
            True,
            0,
            True,
        )
    printed = capsys.readouterr().out
    assert printed == str(profile)
    assert f"test_profiling.py:{first.split(':')[-1]},{second.split(':')[-1]}\n" in printed


def test_profiles_nest_and_see_only_their_own_time(device):
    x = nd.arange(10)
    with nd.profile(quiet=True) as outer:
        nd.eval(x + 1)
        with nd.profile(quiet=True) as inner:
            nd.eval(nd.fft.fft(x).real)
    nd.eval(x - 1)
    names = [{it.name for it in rows if it.kind == "kernel"} for rows in (outer.rows, inner.rows)]
    assert "fft" in names[1]
    assert names[0] - names[1] == {"add"}


def test_a_trace_has_a_track_for_each_stream(compiling, tmp_path):
    x, y = nd.ones(8, "uint32"), nd.ones(8, "uint32")
    code = compile(
        "slow_add(x, x)\nwith stream: nd.eval(y + y); nd.eval(y * y)", 'a "b"\n.py', "exec"
    )
    with nd.profile(quiet=True) as profile:
        exec(code, {"nd": nd, "slow_add": slow_add, "x": x, "y": y, "stream": nd.Stream()})
    profile.save_trace(tmp_path / "my trace.json")
    events = json.loads((tmp_path / "my trace.json").read_text())["traceEvents"]
    tracks = {it["tid"]: it["args"]["name"] for it in events if it["name"] == "thread_name"}
    kernels = {it["name"]: it for it in events if it.get("cat") == "kernel"}
    assert tracks[kernels["slow_add"]["tid"]] == f"{compiling} stream 0"
    assert kernels["add"]["tid"] == kernels["multiply"]["tid"] != kernels["slow_add"]["tid"]
    assert kernels["add"]["args"]["lines"] == 'a "b"\n.py:2'
    slices = sorted((it["tid"], it["ts"], it["dur"]) for it in events if it["ph"] == "X")
    assert all(a[0] != b[0] or a[1] + a[2] <= b[1] for a, b in itertools.pairwise(slices))


def test_the_command_profiles_a_script_and_emits_ranges(device, tmp_path, monkeypatch):
    (tmp_path / "nvtx.c").write_text(
        '#include <stdio.h>\nint nvtxRangePushA(char* it) { return fprintf(stderr, "<%s", it); }\n'
        'int nvtxRangePop() { return fputs(">", stderr); }'
    )
    library = tmp_path / "libnvtx3interop.so.1"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-Wl,-soname,{library.name}", "nvtx.c", "-o", library],
        cwd=tmp_path,
        check=True,
    )
    (tmp_path / "job.py").write_text("import ndgpu as nd\nleft_pending = nd.sort(nd.arange(9.0))\n")
    monkeypatch.setenv("LD_PRELOAD", str(library))
    monkeypatch.setenv("NDGPU_DEVICE", device.name)
    done = command("profile", "--trace", "trace.json", "job.py", cwd=tmp_path)
    assert any(it.split()[-2:] == ["sort", "job.py:2"] for it in done.stdout.splitlines())
    assert "<sort>" in done.stderr
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def test_explain_gives_each_cut_its_reason_and_launches_nothing(device):
    x = nd.asarray(np.ones((2000, 300), "float32"))
    with measured() as rise:
        y = nd.cumsum(x * nd.tanh(nd.exp(x[0])), axis=1) + 1
        text = nd.explain(y)
    assert rise["launches"] == 0
    assert [it for it in text.splitlines()[:10] if not it.startswith("   moves")] == [
        f"5 pending operations on {device}, in 3 kernels",
        "1. exp, tanh",
        "   ends because its result is used many times over, "
        "and costs more to compute again than to load",
        "2. multiply, add.accumulate",
        "   ends because a scan or a scatter always stores its result",
        "3. add",
        "   ends because a variable holds its result",
    ]  # fmt: skip
    assert ("tanh_float32(" in text) == (device != "cpu")
    assert text.count(".entry ndgpu_kernel") == (3 if "NVIDIA" in device.description else 0)
    nd.eval(y)
    assert nd.explain(y) == "Nothing is pending for this array.\n"


@pytest.mark.parametrize("returns", [True, False])
def test_timeit_launches_the_work_of_every_call(device, returns):
    x, calls = nd.arange(1 << 18), itertools.count()

    def step(by):
        next(calls)
        return {"it": [nd.ones(1 << 18) * by]} if returns else x.__iadd__(by) is None

    with measured() as rise:
        assert nd.timeit(step, 2) > 0
    assert rise["launches"] == next(calls)
