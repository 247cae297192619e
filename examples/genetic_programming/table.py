"""Reads a table of numbers, as a spreadsheet or an editor saves it."""

import csv
import io
import math
from pathlib import Path


def read_table(path: Path) -> tuple[list[str], list[list[float]]]:
    """The columns' names, and the rows. Raises `ValueError` or `OSError` with the cause."""
    text = path.read_text("utf-8-sig")
    first = text.lstrip().partition("\n")[0]
    delimiter = next((it for it in "\t;," if it in first), " ")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    lines = [
        (reader.line_num, [it.strip() for it in row]) for row in reader if "".join(row).strip()
    ]
    if len(lines) < 2:
        raise ValueError("it needs a line of names, and then lines of numbers")
    names = lines[0][1]
    while not names[-1]:
        names.pop()
    if len(names) < 2 or not all(it and not it.lstrip("+-.")[:1].isdigit() for it in names):
        raise ValueError(f"line {lines[0][0]} must name each input and then the target")
    rows = []
    for number, cells in lines[1:]:
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise ValueError(f"line {number} has {len(cells)} cells, not {len(names)}")
        try:
            rows.append([float(it) for it in cells[: len(names)]])
        except ValueError as error:
            raise ValueError(f"line {number}: {error}; write numbers as 1234.5") from None
        if not all(map(math.isfinite, rows[-1])):
            raise ValueError(f"line {number} has a number that is not finite")
    return names, rows
