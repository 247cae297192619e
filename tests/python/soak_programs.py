"""Runs many random programs on one device, in several processes, and stops at the first to fail."""

import argparse
import multiprocessing
import os
import random
import sys
import time
import warnings

from random_programs import SIZES, Writer, make_accumulation_loop
from running_programs import check


def run_one(seed):
    """A report if it fails. Most programs are small, since large ones take far longer."""
    choose = random.Random(seed)
    (size,) = choose.choices(list(SIZES), [94, 5, 0.5, 0.5])
    warnings.simplefilter("ignore", RuntimeWarning)
    try:
        check(Writer(seed, SIZES[size][0]).write(choose.choice([8, 12, 20, 40])))
        if seed % 2000 == 0:
            check(make_accumulation_loop(seed))
    except AssertionError as error:
        return f"seed {seed}: {error}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device")
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after so long")
    options = parser.parse_args()
    os.environ.update(OPENBLAS_NUM_THREADS="1", NDGPU_THREADS="2", NDGPU_DEVICE=options.device)
    seeds, start, done = range(options.first, options.first + options.count), time.time(), 0
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        for report in pool.imap_unordered(run_one, seeds, 100 if options.device == "cpu" else 1):
            if report:
                sys.exit(report)
            done += 1
            if time.time() - start > options.seconds:
                break
    print(f"{done:,} programs agree on {options.device}, in {time.time() - start:.0f} s")


if __name__ == "__main__":
    main()
