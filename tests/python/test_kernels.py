"""Users' kernels: the portable dialect, the drivers' own languages, and how a launch is checked."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import DTYPES, assert_close, assert_same, measured, random_array, sample

AXPY = nd.Kernel("""
KERNEL axpy(T a, const GLOBAL T* x, GLOBAL T* y) {
  if (GLOBAL_ID < SIZE(y)) y[GLOBAL_ID] += a * x[GLOBAL_ID];
}""")


def test_one_source_serves_each_dtype_and_views_that_start_anywhere(compiling):
    for dtype in ["float32", "float64", "int16"]:
        x, y = nd.arange(1003, dtype=dtype), nd.ones(1005, dtype)
        AXPY(3, x[3:], y[1:-4])
        assert_same(y, np.r_[1, 3 * np.arange(3, 1003) + 1, 1, 1, 1, 1].astype(dtype))


def test_a_launch_keeps_program_order_with_pending_work(compiling):
    x, y = nd.arange(600.0) + 1, nd.arange(600.0)
    before, recipe, element = y * 2, y[:, None] - y, y[5]
    AXPY(1, x, y)
    x[...] = 0
    assert (float(before[7]), float(recipe[3, 1]), float(element)) == (14, 2, 5)
    assert float(y[7]) == 15
    AXPY(1, y, y)
    assert float(y[7]) == 30


def test_a_const_array_is_only_read(compiling):
    x, y = nd.arange(4.0), nd.arange(4.0)
    nd.eval(x, y)
    _reader = x + 1
    with measured() as rise:
        _reader = x + 1
        AXPY(1, x, y)
    assert rise["launches"] == 1


def test_indices_that_a_kernel_wrote_are_checked_again(compiling):
    indices = nd.arange(3)
    assert nd.ones(3)[indices].tolist() == [1, 1, 1]
    AXPY(5, nd.ones(3, "int64"), indices)
    with pytest.raises(IndexError):
        nd.ones(3)[indices].tolist()


def test_strided_arrays_know_their_shape(compiling):
    kernel = nd.Kernel("""
    KERNEL copy(const ARRAY(float, 3) x, ARRAY(float, 3) y, GLOBAL float* flat) {
      const i64 k = GLOBAL_ID, j = GLOBAL_ID_Y, i = GLOBAL_ID_Z;
      if (i >= x.shape[0] || j >= x.shape[1] || k >= x.shape[2]) return;
      AT3(y, i, j, k) = AT3(x, i, j, k) + x.size;
      const i64 n = (i * x.shape[1] + j) * x.shape[2] + k;
      flat[n] = FLAT(x, n);
    }""")
    host = random_array((9, 37, 11))
    expected = host[::-2, 1:, ::3].T
    y, flat = nd.zeros((5, 4, 36), "float32").transpose(1, 2, 0), nd.zeros(720, "float32")
    kernel(nd.asarray(host)[::-2, 1:, ::3].T, y, flat, size=(5, 36, 4))
    assert_same(y, expected + np.float32(720))
    assert_same(flat, expected.ravel())


def test_static_and_dynamic_group_memory_lie_apart(compiling):
    kernel = nd.Kernel("""
    KERNEL reverse(GLOBAL i32* x, LOCAL i8* small, LOCAL i64* wide) {
      GROUP_MEMORY i32 fixed[50];
      fixed[LOCAL_ID] = x[GLOBAL_ID];
      small[LOCAL_ID] = 1;
      wide[LOCAL_ID] = 1000 * SIZE(wide);
      BARRIER;
      const i32 other = GROUP_SIZE - 1 - LOCAL_ID;
      x[GLOBAL_ID] = fixed[other] + small[other] + wide[other];
    }""")
    x = nd.arange(100, dtype="int32")
    kernel(x, 51, 50, block=50)
    assert_same(x, np.arange(100, dtype="int32").reshape(2, 50)[:, ::-1].ravel() + 50_001)
    with pytest.raises(ValueError, match="bytes of group memory, and the limit is"):
        kernel(x, 1, 1 << 28, block=50)


def test_cuda_gives_more_than_48_kib_of_group_memory(cuda):
    x = nd.zeros(1, "int32")
    source = "KERNEL f(GLOBAL i32* x, LOCAL i32* t) { t[14999] = 7; BARRIER; *x = t[14999]; }"
    nd.Kernel(source)(x, 15000)
    assert int(x[0]) == 7


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float32", "float64"])
def test_atomics_return_what_was_there(compiling, dtype):
    kernel = nd.Kernel("""
    KERNEL count(GLOBAL T* totals, GLOBAL T* tickets) {
      GROUP_MEMORY T own;
      if (LOCAL_ID == 0) own = 0;
      BARRIER;
      ATOMIC_ADD(&own, 2);
      tickets[GLOBAL_ID] = ATOMIC_ADD(&totals[0], 1);
      ATOMIC_MAX(&totals[1], GLOBAL_ID);
      ATOMIC_MIN(&totals[2], GLOBAL_ID + 3);
      BARRIER;
      if (LOCAL_ID == 0) ATOMIC_ADD(&totals[3], own);
    }""")
    totals, tickets = nd.asarray([0, 0, 99, 0], dtype), nd.zeros(4096, dtype)
    kernel(totals, tickets, size=4096)
    assert totals.tolist() == [4096, 4095, 3, 8192]
    assert sorted(tickets.tolist()) == list(range(4096))


def test_atomics_on_bits(compiling):
    x = nd.asarray([0, 255, 0, 5, 5], "uint32")
    nd.Kernel("""KERNEL f(GLOBAL u32* x) {
      ATOMIC_OR(x, 1u << LOCAL_ID); ATOMIC_AND(x + 1, ~(1u << LOCAL_ID)); ATOMIC_XOR(x + 2, 1u);
      ATOMIC_EXCHANGE(x + 3, 9u); ATOMIC_COMPARE_EXCHANGE(x + 4, 5u, 6u);
    }""")(x, grid=1, block=3)
    assert x.tolist() == [7, 248, 1, 9, 6]


@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_groups_of_any_shape_reduce_and_scan(compiling, dtype):
    kernel = nd.Kernel("""
    KERNEL folds(const ARRAY(T, 2) x, ARRAY(T, 3) y) {
      const i64 id = LOCAL_ID_Y * GROUP_SIZE + LOCAL_ID;
      const T value = AT2(x, GROUP_ID, id);
      AT3(y, 0, GROUP_ID, id) = GROUP_SUM(value);
      AT3(y, 1, GROUP_ID, id) = GROUP_MIN(value);
      AT3(y, 2, GROUP_ID, id) = GROUP_MAX(value);
      AT3(y, 3, GROUP_ID, id) = GROUP_SCAN(value);
      AT3(y, 4, GROUP_ID, id) = GROUP_EXCLUSIVE_SCAN(value);
    }""")
    for block in [(1, 1), (32, 1), (45, 1), (7, 11), (256, 1)]:
        host = random_array((3, block[0] * block[1]), "int32").astype(dtype)
        y = nd.zeros((5, *host.shape), dtype)
        kernel(nd.asarray(host), y, grid=3, block=block)
        totals = [it(host, axis=1, keepdims=True) for it in (np.sum, np.min, np.max)]
        expected = np.broadcast_arrays(*totals, host.cumsum(1), host.cumsum(1) - host)
        assert_same(y, np.array(expected, dtype), block)


def test_every_dtype_passes_as_an_array_and_as_a_number(compiling):
    kernel = nd.Kernel("KERNEL f(GLOBAL T* x, i8 gap, T a) { x[1] = x[0]; x[0] = a; }")
    for dtype in sample(compiling, DTYPES, 8):
        host = random_array(2, dtype, seed=3)
        x = nd.asarray(host)
        kernel(x, 0, host[1], grid=1, block=1)
        assert_same(x, host[::-1], dtype)


def test_halves_widen_and_complex_numbers_have_formulas(compiling):
    kernel = nd.Kernel("""KERNEL square(GLOBAL T* x) {
      const WIDE(T) it = WIDEN(x[LOCAL_ID]);
      x[LOCAL_ID] = NARROW(T, CALL(T, multiply)(it, it));
    }""")
    for dtype in ["float16", "bfloat16", "complex64"]:
        host = random_array(9, dtype)
        x = nd.asarray(host)
        kernel(x, grid=1, block=9)
        assert_close(x, host * host, 2, floor=1)
    x = nd.zeros(1, "float32")
    nd.Kernel("KERNEL f(GLOBAL float* x, GLOBAL bool* b) { *x = i0_float32(0); *b = 256; }")(
        x, flag := nd.zeros(1, "bool")
    )
    assert (x.tolist(), (flag + 0).tolist()) == ([pytest.approx(1)], [1])


def test_a_generator_gives_each_launch_new_numbers(compiling):
    kernel = nd.Kernel("""KERNEL draw(ARRAY(float, 2) x, Random random) {
      const Block bits = random_block(random, GLOBAL_ID);
      AT2(x, 0, GLOBAL_ID) = uniform_float(bits.a);
      AT2(x, 1, GLOBAL_ID) = normal_float(bits.b, bits.c);
    }""")

    def draws(generator):
        x = nd.zeros((2, 1 << 16), "float32")
        kernel(x, generator, size=1 << 16)
        return np.asarray(x)

    generator = nd.random.default_rng(5)
    first, second = draws(generator), draws(generator)
    np.testing.assert_array_equal(first, draws(nd.random.default_rng(5)))
    assert abs(np.corrcoef(first[0], second[0])[0, 1]) < 0.02
    np.testing.assert_allclose([first.mean(1), first.var(1)], [[0.5, 0], [1 / 12, 1]], atol=0.02)


def test_a_compile_error_shows_the_users_own_line(compiling):
    source = "// KERNEL no(\nKERNEL other(ARRAY(T,\n 1) x) {\n}\nKERNEL f(\nGLOBAL float* x\n) {\n"
    with pytest.raises(RuntimeError, match=r"(?s)f: does not compile .* line 8:\s+x\[0\] = oops;"):
        nd.Kernel(source + " x[0] = oops;\n}", "f")(nd.ones(1, "float32"))
    for wrong in ["AT1(x, 0)", "AT2(x, 0, 0) = 1"]:
        with pytest.raises(RuntimeError, match="line 1"):
            nd.Kernel(f"KERNEL f(const ARRAY(i64, 2) x) {{ {wrong}; }}")(nd.eye(2, dtype="int64"))


def test_a_source_may_be_saved_on_windows(compiling):
    x = nd.zeros(1, "int32")
    source = (
        "\ufeff#define SEVEN \\\r\n 7 // é\r\nKERNEL void f(GLOBAL int* x) { *x = SEVEN + MORE; }"
    )
    nd.Kernel(source, options=["-DMORE=1"])(x)
    assert int(x[0]) == 8


def test_a_changed_header_is_compiled_again(compiling, tmp_path):
    x = nd.zeros(1, "int32")
    for value in (1, 2):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        source = '#include "value.h"\nKERNEL f(GLOBAL int* x) { *x = VALUE; }'
        nd.Kernel(source, options=[f"-I{tmp_path}"])(x)
        assert int(x[0]) == value


def test_arguments_are_checked_against_the_signature(compiling):
    x = nd.ones(8, "float32")
    ints = nd.ones(8, "int8")
    for arguments, options, error, message in [
        ((1, x), {}, TypeError, "axpy: takes 3 arguments, not 2"),
        ((1, x, nd.ones(8)), {}, TypeError, "y takes float32, not float64"),
        ((1, x, 2), {}, TypeError, "y takes an array, not a number"),
        ((x[0], x, x), {}, TypeError, "a takes a number, not an array"),
        ((1.5, ints, ints), {}, TypeError, "a takes int8, not a float"),
        ((300, ints, ints), {}, OverflowError, "a: 300 is out of bounds for int8"),
        ((1, x[::2], x), {}, ValueError, "x takes contiguous elements"),
        ((1, x, x.sum()), {}, ValueError, "y is not const, and the array is read-only"),
        ((1, np.ones(8, "float32"), x), {}, TypeError, "use asarray"),
        ((1, x.to_device("cpu"), x), {}, ValueError, "to_device"),
        ((1, x, x), {"block": 1 << 20}, ValueError, "the limit for this kernel"),
        ((1, x, x), {"block": 0}, ValueError, "at least 1"),
        ((1, x, x), {"size": 8, "grid": 1}, ValueError, "not both"),
        ((1, x, x), {"grid": (1 << 62, 4)}, ValueError, "limit"),
    ]:
        with pytest.raises(error, match=message):
            AXPY(*arguments, **options)
    AXPY(1, x[:0], x[:0])
    assert x.tolist() == [1] * 8


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("__global__ void f() {}", "another language"),
        ("KERNEL f() {} KERNEL g() {}", "one of these names: f, g"),
        ("KERNEL f(float) {}", "needs a type and a name"),
        ("KERNEL f(Point p) {}", "p is Point, which cannot be passed"),
        ("KERNEL f(ARRAY(float) x) {}", "should be like"),
        ("KERNEL f(int x", "defines nothing"),
        ("KERNEL f() { g<<<1, 1>>>(); }", "only CUDA C"),
        ("K\0E\0R\0", "UTF-16"),
    ],
)
def test_an_unfit_source_is_refused_at_once(source, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nd.Kernel(source)


def test_the_cpu_says_that_it_has_no_compiler(cpu):
    for call in [lambda x: AXPY(1, x, x), nd.ElementwiseKernel("T x", "T y", "y = x")]:
        with pytest.raises(RuntimeError, match="'cpu' has no compiler"):
            call(nd.ones(2))


OPENCL = """__kernel void f(__global const float* x, __global float4* y, __local int* t, uint n) {
  t[0] = n; y[0] = x[0] + t[0]; }"""
CUDA = """namespace { __device__ float one() { return 1; } }
__global__ void __launch_bounds__(64) f(const float* __restrict__ x, float4* y, unsigned n) {
  extern __shared__ int t[];
  t[0] = n; y->x = y->y = y->z = y->w = x[0] * one() + t[0]; }"""
PTX = """.version 7.0\n.target sm_50\n.address_size 64
.visible .entry f(.param .u64 y, .param .u32 n) {
  .reg .b64 %p; .reg .b32 %n;
  ld.param.u64 %p, [y]; ld.param.u32 %n, [n]; st.u32 [%p], %n; ret; }"""


def test_the_drivers_own_languages_run_on_their_own_devices(compiling):
    x, y, count = nd.arange(2.0, 4.0, dtype="float32"), nd.zeros(4, "float32"), nd.zeros(2, "int32")
    one = {"grid": 1, "block": 1}
    launches = {
        "opencl": lambda: nd.Kernel(OPENCL, language="opencl")(x, y, 1, 5, **one),
        "cuda": lambda: nd.Kernel(CUDA, language="cuda")(x[1:], y, 4, shared_bytes=4, **one),
    }
    own = compiling.name.split(":")[0]
    launches.pop(own)()
    assert y.tolist() == [7] * 4
    with pytest.raises(RuntimeError, match=f"device, and this is {compiling}"):
        launches.popitem()[1]()
    if own == "opencl":
        with pytest.raises(ValueError, match="cannot start inside a buffer"):
            nd.Kernel(OPENCL, language="opencl")(x[1:], y, 1, 5)
        return
    nd.Kernel(PTX, language="ptx")(count[1:], -3, **one)
    assert count.tolist() == [0, -3]
    with pytest.raises(RuntimeError, match="line 6"):
        nd.Kernel(PTX.replace("ret;", "nonsense;"), language="ptx")(count, 1)


def test_kernels_launch_kernels_on_cuda_alone(compiling):
    source = """
    __global__ void add(int* x, int turns) {
      for (long long start = clock64(); clock64() - start < turns;) {}
      x[threadIdx.x] += threadIdx.x;
    }
    __global__ void twice(int* x) { x[threadIdx.x] *= 2; }
    __global__ void parent(int* x) {
      add<<<1, 32, 0, cudaStreamFireAndForget>>>(x, 1000000);
      twice<<<1, 32, 0, cudaStreamTailLaunch>>>(x);
    }"""
    parent, x = nd.Kernel(source, "parent", language="cuda"), nd.ones(32, "int32")
    if not compiling.name.startswith("cuda"):
        with pytest.raises(RuntimeError, match="launches kernels needs a CUDA device"):
            parent(x)
        return
    nd.eval(x + 1)
    parent(x, grid=1, block=1)
    assert (x + 1).tolist() == list(range(3, 67, 2))
