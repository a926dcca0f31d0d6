"""A list of values on one line: commas in between, and quotes around a value that needs them."""

import csv
from collections.abc import Callable, Iterable


def line_of(cells: Iterable[str], is_misread: Callable[[str], bool] = lambda cell: False) -> str:
    return ", ".join(
        '"' + cell.replace('"', '""') + '"' if {*cell} & {*',"'} or is_misread(cell) else cell
        for cell in cells
    )


def cells_of(text: str) -> list[str]:
    line = " ".join(text.splitlines())[: csv.field_size_limit()]
    [cells] = csv.reader([line], skipinitialspace=True)
    return [cell.strip() for cell in cells if cell.strip()]
