"""Host objects are read as NumPy reads them, and no write lands in a temporary copy."""

import array
import collections
import decimal
import fractions
import operator

import ndgpu as nd
import numpy as np
import pandas as pd
import pytest
import scipy.ndimage
from helpers import assert_same, random_array


@pytest.mark.parametrize(
    "statement",
    [
        "np.asarray(x)[...] = 1",
        "np.asanyarray(x, 'float64').fill(1)",
        "np.ascontiguousarray(x).sort()",
        "np.asarray(x.flat)[0] = 1",
        "scipy.ndimage.uniform_filter(x + 1, 2, output=x)",
    ],
)
def test_a_write_to_the_implicit_host_copy_is_an_error(device, statement):
    with pytest.raises((ValueError, RuntimeError), match=r"read-only|not writeable"):
        exec(statement, {"np": np, "scipy": scipy, "x": nd.zeros(3, "float64")})


def test_explicit_host_copies_are_writable(device):
    x = nd.zeros(3, "float32")
    for host in (np.array(x), x.to_numpy(), np.asarray(x, "int32"), np.asarray(x.sum())):
        host[...] = 1
    assert x.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    "statement",
    [
        "np.copyto(host, x)",
        "np.putmask(host, x > 0, 1)",
        "np.place(host, x > 0, [1])",
        "np.put(host, [0], x[:1])",
        "np.put_along_axis(host, np.zeros(1, int), x[:1], 0)",
        "nd.fill_diagonal(host[None], 1)",
        "np.add.at(host, [0, 1, 2], x)",
        "np.cumsum(x, out=host)",
        "host += x",
    ],
)
def test_a_host_array_is_refused_as_a_destination(device, statement):
    with pytest.raises(TypeError):
        exec(statement, {"np": np, "nd": nd, "x": nd.ones(3), "host": np.zeros(3)})


def test_the_copy_of_a_writable_buffer_is_read_only(device):
    x = nd.frombuffer(bytearray(b"\1\2"), "uint8")
    assert x.tolist() == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 3


class HostWrapper:
    def __array__(self, dtype=None, copy=None):
        return np.array([1, 0, 3], dtype)


SEQUENCES = [
    range(1, 4),
    collections.deque([1, 0, 3]),
    collections.UserList([1, 0, 3]),
    array.array("h", [1, 0, 3]),
    bytearray([1, 0, 3]),
    memoryview(bytes([1, 0, 3])),
    HostWrapper(),
]


@pytest.mark.parametrize("other", SEQUENCES, ids=lambda it: type(it).__name__)
def test_any_sequence_is_an_operand(device, other):
    host = np.array([1, 2, 3])
    x = nd.asarray(host)
    assert_same(x == other, host == other)
    assert_same(other - x, other - host)
    view = x[...]
    view *= other
    assert_same(x, host * other)


@pytest.mark.parametrize("other", [None, "text", b"text", object(), {1}])
def test_no_element_equals_an_object_that_is_no_number(device, other):
    host = np.array([1, 2, 3])
    for compare in (operator.eq, operator.ne):
        assert_same(compare(nd.asarray(host), other), compare(host, other))
        assert_same(compare(other, nd.asarray(host)[0]), np.bool_(compare(other, host[0])))


@pytest.mark.parametrize("other", [fractions.Fraction(1), decimal.Decimal(1)])
def test_a_comparison_with_a_number_of_no_dtype_is_an_error(cpu, other):
    with pytest.raises(TypeError, match="cannot compare an array with"):
        operator.eq(nd.ones(2), other)


def test_another_librarys_operator_gets_its_turn_except_in_place(device):
    x = nd.ones(2)
    assert x.tolist() == pytest.approx([1, 1])
    assert (x[0] == pytest.approx(1)) is True
    assert isinstance(x + pd.Series([1.0, 2]), pd.Series)
    view = x[...]
    view += pd.Series([1.0, 2])
    assert x.tolist() == [2, 3]
    with pytest.raises(TypeError, match="in-place operator"):
        view += object()


@pytest.mark.parametrize("sequence", [[1, 2], (1, 2), "ab", collections.deque([1, 2])])
def test_an_integer_scalar_repeats_a_sequence(device, sequence):
    count = nd.arange(3)[2]
    assert sequence * count == count * sequence == sequence * 2


def test_a_writable_0d_array_multiplies_a_list(device):
    assert_same([1, 2] * nd.asarray(2), [1, 2] * np.asarray(2))


class Quantity(np.ndarray):
    def __array_ufunc__(self, *_, **__):
        return "theirs"


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_subclass_of_ndarray_is_not_taken_for_its_elements(device):
    masked, x = np.ma.masked_array([1.0, 1e20], [False, True]), nd.ones(2)
    for call in (nd.mean, nd.asarray, x.__add__, x.__iadd__, lambda it: nd.concat([x, it])):
        with pytest.raises(TypeError, match="masked elements"):
            call(masked)
    assert_same(nd.asarray(np.ma.masked_array([1.0, 2])), np.array([1.0, 2]))
    with pytest.raises(TypeError, match="Quantity has arithmetic of its own"):
        nd.sum(np.ones(2).view(Quantity))
    assert x + np.ones(2).view(Quantity) == "theirs"
    matrix = np.matrix([[1.0, 2], [3, 4]])
    assert (nd.ones((2, 2)) * matrix).tolist() == (np.ones((2, 2)) * matrix).tolist()
    with pytest.raises(TypeError):
        matrix * nd.ones((2, 2))


def test_the_other_byte_order_is_converted_on_input_and_refused_as_a_dtype(device):
    x = nd.asarray(np.array([1, 2], ">f4"))
    assert_same(x, np.array([1, 2], "float32"))
    for call in (x.astype, x.view, lambda it: nd.zeros(1, it), lambda it: nd.asarray([1], it)):
        with pytest.raises(TypeError, match="byte order"):
            call(">f4")


@pytest.mark.parametrize("view", ["", ".T", ".T[::-1]", "[0, 0]", "[0, :1]", "[:0]"])
def test_bytes_are_numpys(device, view):
    host = np.arange(1, 7, dtype="int16").reshape(2, 3)
    expected, actual = eval(f"x{view}", {"x": host}), eval(f"x{view}", {"x": nd.asarray(host)})
    assert bytes(actual) == bytes(expected)
    assert list(map(actual.tobytes, "CFAK")) == list(map(expected.tobytes, "CFAK"))


@pytest.mark.parametrize("convert", [bytearray, memoryview])
def test_an_array_has_no_buffer(cpu, convert):
    with pytest.raises(TypeError, match="tobytes"):
        convert(nd.asarray([1, 2], "int16"))


def test_flat_compares_by_elements(device):
    host = np.arange(4).reshape(2, 2)
    assert_same(nd.asarray(host).flat == 1, host.flat == 1)
    assert_same(nd.asarray(host).flat != 1, host.flat != 1)


BOOL_CALLS = [
    "b.sum()", "~b", "b == xp.asarray([False, True, True])", "b & b[::-1]", "xp.cumsum(b)",
    "b.astype('float32')", "xp.argsort(b[::-1], stable=True)", "b[::-1].argmax()",
    "xp.arange(3)[b]", "b[xp.asarray([1, 2])].sum()",
]  # fmt: skip


def assert_reads_as_truth_values(b):
    for call in BOOL_CALLS:
        expected = eval(call, {"xp": np, "b": np.array([False, True, True])})
        assert_same(eval(call, {"xp": nd, "b": b}), expected, call)


def test_any_nonzero_byte_of_an_imported_bool_is_true(cpu):
    assert_reads_as_truth_values(nd.from_dlpack(np.array([0, 2, 255], "uint8").view(bool)))


def test_any_nonzero_byte_written_to_an_exported_bool_is_true(device, either_way):
    b = nd.zeros(3, bool)
    capsule = b.__dlpack__(max_version=(1, 0))
    b.view("uint8")[...] = [0, 2, 255]
    assert int(b.sum()) == 2
    del capsule
    assert_reads_as_truth_values(b)


class Producer:
    """A NumPy array that says it is on `device_type`, and logs the requests for it."""

    def __init__(self, host, device_type=1, accepts_requests=True):
        self.host, self.device_type, self.accepts_requests = host, device_type, accepts_requests
        self.requests = []

    def __dlpack_device__(self):
        return self.device_type, 0

    def __dlpack__(self, *, stream=None, max_version=None, **request):
        if request and not self.accepts_requests:
            raise TypeError("unexpected keyword argument")
        self.requests.append(request)
        return self.host.__dlpack__(max_version=max_version, **request)


@pytest.mark.parametrize("copy", [None, True])
def test_memory_of_an_unsupported_device_is_requested_on_the_host(device, copy):
    metal = 8
    producer = Producer(np.arange(3), metal)
    x = nd.from_dlpack(producer, device=device, copy=copy)
    assert (x.device, x.tolist()) == (device, [0, 1, 2])
    assert producer.requests == [{"dl_device": (1, 0), "copy": copy}]


def test_the_producer_is_told_not_to_copy(cpu):
    producer = Producer(np.arange(3))
    nd.from_dlpack(producer, copy=False)[0] = 9
    assert (producer.requests, producer.host[0]) == ([{"dl_device": None, "copy": False}], 9)


@pytest.mark.parametrize("accepts_requests", [True, False])
@pytest.mark.parametrize("dtype", ["int16", "float32", "complex64"])
def test_unaligned_memory_is_copied_on_request(device, dtype, accepts_requests):
    values = random_array((3, 4), dtype)
    host = np.frombuffer(bytearray(1) + values.tobytes(), dtype, offset=1).reshape(3, 4)[::-1, ::2]
    producer = Producer(host, accepts_requests=accepts_requests)
    assert_same(nd.from_dlpack(producer, device=device, copy=True), values[::-1, ::2])
    with pytest.raises(BufferError, match="not aligned"):
        nd.from_dlpack(producer)


def test_the_conjugate_of_an_array_that_is_not_complex_is_the_array(device):
    b = nd.asarray([True, False])
    assert b.conj() is b.conjugate() is b
    assert nd.asarray([1j], "complex64").conjugate().tolist() == [-1j]


def test_an_empty_array_is_contiguous_in_both_orders(device):
    flags = nd.ones((4, 4))[:0, ::2].flags
    assert (flags.c_contiguous, flags.f_contiguous) == (True, True)


def test_a_host_array_is_refused_as_a_snippets_output(compiling):
    double = nd.ElementwiseKernel("T x", "T y", "y = 2 * x")
    with pytest.raises(TypeError, match="an output must be an ndgpu array"):
        double(nd.ones(2, "float32"), np.zeros(2, "float32"))


def test_numpys_generators_permute_a_copy(device):
    for generator in (np.random.default_rng(0), np.random.RandomState(0)):
        assert sorted(generator.permutation(nd.arange(5))) == [0, 1, 2, 3, 4]
