"""How the command's time and memory grow with each size, and what a report adds."""

import subprocess
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from files import COMMAND, FOLDER
from races import print_table
from workloads import two_gaussian_classes

# Rows, columns, levels of one column, classes and trees: the usual, and ten times as many of one.
TENFOLD = {
    "rows": [(100_000, 20, 0, 2, 20), (1_000_000, 20, 0, 2, 20)],
    "rows, to 5 million": [(500_000, 30, 0, 2, 4), (5_000_000, 30, 0, 2, 4)],
    "columns": [(1000, 2000, 0, 2, 100), (1000, 20_000, 0, 2, 100)],
    "levels": [(200_000, 5, 7000, 2, 20), (200_000, 5, 70_000, 2, 20)],
    "classes": [(50_000, 10, 0, 100, 20), (50_000, 10, 0, 1000, 20)],
}


def as_file(rows: int, columns: int, levels: int, classes: int) -> Path:
    path = FOLDER / f"{rows}-{columns}-{levels}-{classes}.csv"
    if not path.exists():
        x, y = two_gaussian_classes(rows, columns, 5)
        if classes > 2:
            y = (x[:, 0] + x[:, 1] + y).argsort().argsort() * classes // rows
        table = {f"x{at}": np.ascontiguousarray(x[:, at]) for at in range(columns)}
        if levels:
            table["shop"] = np.char.add("s", (np.arange(rows) % levels).astype(str))
        FOLDER.mkdir(exist_ok=True)
        csv.write_csv(pa.table(table | {"y": y.astype(int)}), path)
    return path


def train(size: tuple[int, int, int, int, int], *flags: str, threads: int = 2) -> list[float]:
    """The least seconds and megabytes of two runs."""
    line = [COMMAND, "train", as_file(*size[:4]), "--target", "y", "--task", "classification"]
    line += ["--trees", str(size[4]), "--threads", str(threads), "-o", "m", *flags]

    def once() -> list[float]:
        start, quiet = time.perf_counter(), subprocess.DEVNULL
        # A child of this process would count this one's memory as its own.
        timed = ["/usr/bin/time", "--format", "%M", "--output", "peak", *line]
        subprocess.run(timed, cwd=FOLDER, stdout=quiet, stderr=quiet, check=True)
        return [time.perf_counter() - start, int((FOLDER / "peak").read_text()) / 1024]

    return list(np.min([once(), once()], axis=0))


def main() -> None:
    rows = []
    for name, sizes in TENFOLD.items():
        small, large = map(train, sizes)
        cells = [f"{a:.3g} to {b:.4g}: **{b / a:.1f}**" for a, b in zip(small, large, strict=True)]
        rows.append([name, " to ".join(map(str, sizes)), *cells])
    header = ["ten times the", "rows, columns, levels, classes, trees", "seconds", "megabytes"]
    print_table("Growth, from CSV to a saved model", header, rows)

    rows = []
    for size in [(100_000, 20, 0, 2, 500), (1000, 20_000, 0, 2, 500), (50_000, 10, 0, 100, 100)]:
        one, two = train(size, threads=1)[0], train(size)[0]
        added = train(size, "--report", "r.html")[0] - two
        megabytes = (FOLDER / "r.html").stat().st_size / 2**20
        rows.append(
            [str(size), f"{two:.3g}", f"{one / two:.2f}", f"{added:.2g}", f"{megabytes:.2f}"]
        )
    header = ["size", "seconds", "one thread's over that", "a report adds", "its megabytes"]
    print_table("Threads and the report", header, rows)
