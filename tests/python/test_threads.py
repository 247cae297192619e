"""Any thread can use any array, pending or not."""

from concurrent.futures import ThreadPoolExecutor

import ndgpu as nd
import numpy as np


def test_threads_record_launch_and_read_at_once(device):
    shared = nd.asarray(np.arange(1000)) * 2

    def work(number):
        x = shared + number
        for _ in range(100):
            x += 1
            nd.eval(x)
        return x

    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(work, range(16)))
    for number, x in enumerate(results):
        assert np.array_equal(x, np.arange(1000) * 2 + number + 100)


def test_sixteen_threads_write_to_one_array_on_their_own_streams(device):
    table, count = nd.zeros((16, 100), "int32"), nd.zeros(100, "int32")

    def work(number):
        with nd.Stream() if number % 2 else nd.Stream.current():
            for turn in range(30):
                table[number] += number
                nd.add(count, 1, out=count)
                if turn % 10 == 9:
                    assert table[number, 5] == number * (turn + 1)

    def on_the_device(number):
        with nd.device(device):
            work(number)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(on_the_device, range(16)))
    assert (table[:, 0].tolist(), set(count.tolist())) == (list(range(0, 480, 30)), {480})


def test_the_default_device_belongs_to_one_thread(device):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(nd.set_default_device, "cpu").result() is None
    assert nd.default_device() == device
