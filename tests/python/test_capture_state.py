"""A captured function follows the Python state that it reads and writes, or raises an error."""

import collections
import dataclasses
import functools
import gc
import itertools
import random
import time
import types
import warnings
import weakref

import ndgpu as nd
import numpy as np
import pytest

Pair = collections.namedtuple("Pair", "y n")
GLOBAL_SCALE = 2


@dataclasses.dataclass
class Record:
    y: object
    n: int = 0


@dataclasses.dataclass(frozen=True, slots=True)
class FrozenRecord:
    y: object


class Plain:
    def __init__(self, y):
        self.y = y


class Items(list):
    pass


# How to wrap an array, and how to get it back.
CONTAINERS = {
    "OrderedDict": (lambda y: collections.OrderedDict(y=y), lambda it: it["y"]),
    "defaultdict": (lambda y: collections.defaultdict(list, y=y), lambda it: it["y"]),
    "UserDict": (lambda y: collections.UserDict(y=y), lambda it: it["y"]),
    "deque": (lambda y: collections.deque([y], 3), lambda it: it[0]),
    "list subclass": (lambda y: Items([y]), lambda it: it[0]),
    "namedtuple": (lambda y: Pair(y, 3), lambda it: it.y),
    "dataclass": (lambda y: Record([y]), lambda it: it.y[0]),
    "frozen dataclass": (FrozenRecord, lambda it: it.y),
    "SimpleNamespace": (lambda y: types.SimpleNamespace(y=y), lambda it: it.y),
}


def capture_with_count(function):
    """The captured function, and a list that gets an item each time that `function` runs."""
    calls = []

    def log_call(*arguments):
        calls.append(None)
        return function(*arguments)

    return nd.capture(log_call), calls


def call_with(function, *numbers):
    return [float(function(nd.full(1, float(it)))[0]) for it in numbers]


@pytest.mark.parametrize("kind", [*CONTAINERS, "object"])
def test_each_replay_returns_a_new_result_of_any_class(device, kind):
    wrap, unwrap = CONTAINERS.get(kind, (Plain, lambda it: it.y))
    captured, calls = capture_with_count(lambda x: wrap(x * 2))
    results = [captured(nd.full(1, it)) for it in (1.0, 5.0, 7.0)]
    assert [unwrap(it).tolist() for it in results] == [[2], [10], [14]]
    assert {type(it) for it in results} == {type(wrap(0))}
    assert len(calls) == 1


@pytest.mark.parametrize("kind", CONTAINERS)
def test_a_container_argument_counts_by_its_contents(device, kind):
    wrap, unwrap = CONTAINERS[kind]
    captured, calls = capture_with_count(lambda it: unwrap(it) * 2)
    assert call_with(lambda x: captured(wrap(x)), 1, 5, 7) == [2, 10, 14]
    assert len(calls) == 1


def test_a_result_from_outside_keeps_its_identity_and_a_new_one_is_not_shared(device):
    settings = {"depth": [3]}
    captured = nd.capture(lambda x: (x + 1, settings, np.zeros(2)))
    first, second = captured(nd.ones(1)), captured(nd.ones(1))
    first[2][0] = 9
    assert (second[1] is settings, second[2].tolist()) == (True, [0, 0])


def test_a_result_that_hides_its_arrays_is_right_or_refused(device):
    def return_closure(x):
        y = x * 2
        return lambda: y

    captured = nd.capture(return_closure)
    assert call_with(lambda x: captured(x)(), 1, 5, 7) == [2, 10, 14]
    with pytest.raises(TypeError, match="cannot rebuild the function's result, a generator"):
        nd.capture(lambda x: (it for it in [x * 2]))(nd.ones(1))


@pytest.mark.parametrize(
    ("argument", "statement"),
    [
        ("{'w': w}", "p['w'] = p['w'] - 1"),
        ("{'w': w, 'n': 0}", "p['n'] += 1"),
        ("{'inner': [w]}", "p['inner'].append(1)"),
        ("[w, w + 1]", "p.reverse()"),
        ("collections.OrderedDict(w=w)", "del p['w']"),
        ("Record(w)", "p.y = p.y[::-1]"),
    ],
)
def test_a_change_to_a_container_argument_is_an_error(device, argument, statement):
    namespace = globals() | {"w": nd.ones(2)}
    exec(f"def step(n, p): {statement}", namespace)
    with pytest.raises(ValueError, match="changes the items or attributes of argument 1"):
        nd.capture(namespace["step"])(0, eval(argument, namespace))


def test_an_update_in_place_of_an_item_is_replayed(device):
    def step(parameters):
        parameters["w"] -= 1

    (captured, calls), parameters = capture_with_count(step), {"w": nd.zeros(1)}
    for _ in range(3):
        captured(parameters)
    assert (parameters["w"].tolist(), len(calls)) == ([-3], 1)


def test_state_that_the_first_call_creates_is_updated_by_replays(device):
    state = {}

    def step(x):
        if "m" not in state:
            state["m"] = nd.zeros(1)
        state["m"] += x
        return state["m"] * 1

    captured, calls = capture_with_count(step)
    assert call_with(captured, 1, 1, 1, 1) == [1, 2, 3, 4]
    assert len(calls) == 2
    state.clear()
    assert call_with(captured, 1, 1) == [1, 2]


def test_an_array_in_a_cache_is_created_once(device):
    get_total = functools.cache(lambda: nd.zeros(1))
    assert call_with(nd.capture(lambda x: get_total().__iadd__(x) * 1), 1, 1, 1) == [1, 2, 3]


def scale_by_global(x):
    return x * GLOBAL_SCALE


def test_a_rebound_global_of_a_called_function_is_seen(device, monkeypatch):
    captured, calls = capture_with_count(lambda x: scale_by_global(x))
    assert call_with(captured, 1, 2) == [2, 4]
    for scale in (3, 4.5, nd.full(1, 7.0), nd.full(1, 8.0)):
        monkeypatch.setitem(globals(), "GLOBAL_SCALE", scale)
        assert call_with(captured, 1, 2) == call_with(scale_by_global, 1, 2)
    assert len(calls) == 5


class Model:
    class_scale = 1
    __slots__ = ("__dict__", "__weakref__", "slot")

    def __init__(self):
        self.slot, self.layers, self.losses = 1, [Plain(nd.ones(1))], []

    @property
    def weight(self):
        return self.layers[0].y

    def __call__(self, x):
        return x * self.weight * self.slot * self.class_scale * getattr(self, "extra", 1)


@pytest.mark.parametrize(
    "statement",
    [
        "model.layers[0].y = nd.full(1, 3.0)",
        "model.layers[0] = Plain(3)",
        "model.layers = [Plain(3)]",
        "model.slot = 3",
        "model.class_scale = 3",
        "model.extra = 3",
        "type(model).class_scale = 3",
    ],
)
@pytest.mark.parametrize("route", ["argument", "object", "method", "partial"])
def test_a_rebound_attribute_is_seen(device, statement, route):
    model = type("Derived", (Model,), {})()
    captured = {
        "argument": functools.partial(nd.capture(Model.__call__), model),
        "object": nd.capture(model),
        "method": nd.capture(model.__call__),
        "partial": nd.capture(functools.partial(Model.__call__, model)),
    }[route]
    assert call_with(captured, 1, 2) == [1, 2]
    exec(statement, globals() | {"model": model})
    assert call_with(captured, 1, 2) == [3, 6]


def test_an_attribute_that_no_code_names_costs_no_recording(device):
    model = Plain(nd.ones(1))
    model.losses = []
    captured, calls = capture_with_count(lambda x: x * model.y)
    for _ in range(3):
        model.losses.append(captured(nd.ones(1)))
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("setup", "expression", "change"),
    [
        ("host = np.ones(1)", "x * host", "host[0] = 3"),
        ("host = np.ones((2, 2))", "x * nd.asarray(host.T[1])", "host *= 3"),
        ("host = np.ones(2)", "x * float(host[1])", "host[1] = 3"),
        ("host = np.ones(1 << 20)", "x * host[:1]", "host[0] = 3"),
        ("host = Plain(np.ones(1))", "x * host.y", "host.y[0] = 3"),
        ("import pandas; host = pandas.Series([1.0])", "x * host.to_numpy()", "host[0] = 3"),
        ("host = [1.0]", "x * host", "host[0] = 3"),
        ("host = {'a': {'b': 1}}", "x * host['a']['b']", "host['a']['b'] = 3"),
        ("host = types.ModuleType('config'); host.a = 1", "x * host.a", "host.a = 3"),
        ("import threading; host = threading.local()", "x * getattr(host, 'a', 1)", "host.a = 3"),
        ("host = type('A', (), {'a': 1, '__module__': 'builtins'})", "x * host.a", "host.a = 3"),
        ("def get(a=[1]): return a", "x * get()[0]", "get()[0] = 3"),
        ("", "x * max(1, 1)", "max = lambda a, b: 3"),
    ],
)
def test_a_change_to_host_data_is_seen(device, setup, expression, change):
    namespace = dict(globals())
    exec(setup, namespace)
    captured = nd.capture(eval(f"lambda x: {expression}", namespace))
    assert call_with(captured, 1, 2) == [1, 2]
    exec(change, namespace)
    assert call_with(captured, 1, 2) == [3, 6]


def make_stateful_function(kind):
    count, total, history, model = 0, nd.zeros(1), [], Plain(nd.zeros(1))
    numbers, generator = itertools.count(), np.random.default_rng(0)
    random.seed(0)

    def count_steps(x):
        nonlocal count
        count += 1
        return x * count

    def rebind_variable(x):
        nonlocal total
        total = total + x
        return total

    def rebind_attribute(x):
        model.y = model.y + x
        return model.y

    def log_array(x):
        history.append(x * 2)
        return x

    functions = {
        "counter": count_steps,
        "variable": rebind_variable,
        "attribute": rebind_attribute,
        "log": log_array,
        "iterator": lambda x: x * next(numbers),
        "NumPy's generator": lambda x: x * generator.random(),
        "Python's generator": lambda x: x * random.random(),
    }
    return functions[kind], history


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("counter", "it changes count"),
        ("variable", "it changes total"),
        ("attribute", "it changes model.y"),
        ("log", "it keeps an array"),
        ("iterator", "it uses the iterator numbers"),
        ("NumPy's generator", "the host's generator"),
        ("Python's generator", "the host's generator"),
    ],
)
def test_a_function_that_changes_state_runs_every_time_and_warns_once(device, kind, cause):
    function, expected_history = make_stateful_function(kind)
    expected = call_with(function, *range(10))
    function, history = make_stateful_function(kind)
    with pytest.warns(RuntimeWarning, match=f"capture: .*{cause}") as caught:
        assert call_with(nd.capture(function), *range(10)) == expected
    assert len(caught) == 1
    assert [it.tolist() for it in history] == [it.tolist() for it in expected_history]


def test_a_function_that_reads_the_clock_is_not_replayed(cpu):
    captured, calls = capture_with_count(lambda x: x * time.monotonic())
    call_with(captured, 1, 1, 1)
    assert len(calls) == 3


def test_a_generator_that_the_function_makes_is_right_or_refused(device):
    def draw():
        return nd.random.Generator(nd.random.Philox(1, 0, 0)).random(2)

    captured = nd.capture(draw)
    assert captured().tolist() == captured().tolist() == draw().tolist()
    for function in (lambda: nd.random.default_rng(0).random(2), lambda: nd.random.seed(0)):
        with pytest.raises(RuntimeError, match=r"capture: .* generator"):
            nd.capture(function)()


def test_keeping_an_argument_is_an_error(device):
    kept = []
    with pytest.raises(ValueError, match="keeps array argument 0"):
        nd.capture(lambda x: kept.append(x[1:]))(nd.ones(3))


def test_a_reference_cycle_among_temporaries_does_not_prevent_replays(device):
    def step(x):
        y = x + 1

        def multiply(count):
            return y * x if count == 0 else multiply(count - 1) * 2

        return multiply(2)

    captured, calls = capture_with_count(step)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert call_with(captured, *range(9)) == call_with(step, *range(9))
    assert len(calls) == 1


def test_an_object_that_holds_its_captured_method_is_collected(cpu):
    model = Model()
    model.step = nd.capture(model.__call__)
    model.step(nd.ones(1))
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("argument", ["[1]", "[:, ::-2]", ".T[1:]", "[...]"])
@pytest.mark.parametrize("view", ["[1:]", "[::-1][:1]", ".T", "[None, ..., 1:]"])
def test_a_returned_view_of_an_argument_writes_to_it(device, argument, view):
    expected, actual = np.arange(12.0).reshape(3, 4), nd.arange(12.0).reshape(3, 4)
    function = eval(f"lambda x: x{view}")
    captured = nd.capture(function)
    for _ in range(2):
        function(eval(f"expected{argument}"))[...] *= 3
        captured(eval(f"actual{argument}"))[...] *= 3
        assert actual.tolist() == expected.tolist()
