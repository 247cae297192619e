"""Checking mode follows derived pointers and fixed arrays, and says what it could not check."""

import ndgpu as nd
import pytest
from helpers import command

SOURCE = """#define ENTRY(i, j) table[(i) * 10 + (j)]
typedef struct { float first, second; } Pair;
TABLE float weights[] = {1, 2, 3};
FN float read_element(const GLOBAL float* values, i64 index) { return values[index]; }
KERNEL lookup(const GLOBAL float* table, const GLOBAL i32* ids, GLOBAL float* out,
              const ARRAY(float, 2) a) {
  GROUP_MEMORY float t[64], tile[4][8];
  const i64 i = GLOBAL_ID;
  BODY
}"""


def launch(body):
    out = nd.zeros(4, "float32")
    arrays = nd.arange(50, dtype="float32"), nd.asarray([0, 1, 4, 5], "int32"), out
    with nd.checking(cross_check=False, repeat=False):
        kernel = nd.Kernel(SOURCE.replace("BODY", body))
        kernel(*arrays, nd.ones((2, 3), "float32")[::-1], grid=1, block=4)
    return out


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "const GLOBAL float* row = table + ids[i] * 10; out[i] = row[2];",
            "work item 3 uses index 52 of table, which has size 50, at line 9",
        ),
        (
            "const GLOBAL float *p, *q = table; p = q + ids[i] * 1000000; out[i] = *p;",
            "reads past the end of table",
        ),
        ("out[i] = read_element(table + 10, ids[i] * 8);", "uses index 50 of table"),
        ("out[i] = ENTRY(ids[i], 0);", "uses index 50 of table"),
        (
            "GLOBAL float* p = out + i; *p++ = 1; *p++ = 2;",
            "writes past the end of out, at index 4",
        ),
        ("ATOMIC_ADD(out + i - 1, 1.0f);", "writes before the start of out"),
        ("out[i] = ((const GLOBAL Pair*)table)->first + a.data[i];", "uses index 6 of a"),
        ("t[61 + i] = 1;", "work item 3 uses index 64 of t, which has size 64"),
        ("tile[0][5 + i] = 1;", "uses index 8 on axis 1 of tile, which has size 8"),
        ("LOCAL float* half_t = t + 32; half_t[29 + i] = 1;", "uses index 64 of t"),
        ("float own[3] = {0, 0, 0}; out[i] = own[i];", "uses index 3 of own, which has size 3"),
        ("out[i] = weights[i];", "uses index 3 of weights"),
    ],
)
def test_an_access_out_of_bounds_is_found(compiling, body, message):
    with pytest.raises(nd.CheckError, match=message):
        launch(body)


def test_accesses_in_bounds_draw_no_finding_and_are_all_checked(compiling):
    body = """
      const GLOBAL float *row = &table[i * 10], *end = table + SIZE(table);
      const GLOBAL Pair* pair = (const GLOBAL Pair*)row;
      LOCAL float *front = t, *back = &tile[1][0];
      LOCAL float* swapped = front; front = back; back = swapped;
      front[i] = *(row + 1) + pair->second * (end - row > 0);
      back[i] = 2 * *row;
      BARRIER;
      { const float row = 3; out[i] = 2 * row; }
      for (const GLOBAL float* p = end - 2; p < end; ++p) out[i] += *p;
      table = a.data;
      out[i] += tile[1][i] + t[i] + table[-3] + read_element(a.data, 2) + a.shape[0] + weights[2];
    """
    nd._core._take_omissions()
    assert launch(body).tolist() == [112, 152, 192, 232]
    assert [it for it in nd._core._take_omissions() if "bounds" in it] == []


def test_a_clean_run_says_what_it_could_not_check(compiling, tmp_path, monkeypatch):
    monkeypatch.setenv("NDGPU_DEVICE", compiling.name)
    script = tmp_path / "script.py"
    script.write_text('''import ndgpu as nd
nd.Kernel("""KERNEL count(GLOBAL i32* x) {
  ATOMIC_ADD(x, ((GLOBAL u8*)x)[4]);
}""")(nd.zeros(2, "int32"))''')
    done = command("check", script)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (0, "ndgpu: no findings")
    assert "not checked: count: the bounds of an access on line 2\n" in done.stderr
    assert "not checked: count: races" in done.stderr


@pytest.mark.parametrize(("source", "status"), [("1 / 0", 1), ("raise SystemExit(3)", 3)])
def test_the_command_says_that_a_script_failed(tmp_path, monkeypatch, source, status):
    monkeypatch.setenv("NDGPU_DEVICE", "cpu")
    (tmp_path / "script.py").write_text(source)
    done = command("check", tmp_path / "script.py")
    assert done.returncode == status
    assert f"ndgpu: the script failed with status {status}" in done.stderr
    assert "no findings" not in done.stderr
