"""Races shulin against its peers, and prints the tables of docs/performance.md."""

import argparse
import multiprocessing
import os
import pickle
import statistics
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib.metadata import version

import numpy as np

import contenders
import workloads
from contenders import Run, UnsupportedError
from workloads import Workload

AVX2 = "shulin AVX2"
Results = dict[str, dict[str, list[Run]]]


def load(name: str) -> Workload:
    path = workloads.WORK / f"{name}.pickle"
    if not path.exists():
        path.write_bytes(pickle.dumps((workloads.MAIN | workloads.OTHER)[name]()))
    return pickle.loads(path.read_bytes())


def measure(contender: str, workload: str, threads: int, seeds: int) -> list[Run]:
    if contender == AVX2:
        contender, os.environ["SHULIN_SIMD"] = "shulin", "avx2"
    work = load(workload)
    try:
        if contender != "ranger":
            # Imports and first-call set-up are not part of anyone's time or memory.
            weights = None if work.weights is None else work.weights[:200]
            few = replace(work, train=work.train[:200], y=work.y[:200], weights=weights, trees=2)
            contenders.IN_PYTHON[contender](few, threads, 0)
        return [contenders.run(contender, work, threads, seed) for seed in range(seeds)]
    except UnsupportedError:
        return []


def measure_alone(*arguments: object) -> list[Run]:
    """In a process of its own, so that no library pays for another's threads or memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n### {title}\n")
    for row in [header, ["---"] + ["---:"] * (len(header) - 1), *rows]:
        print("| " + " | ".join(row) + " |")


def print_race(
    title: str, results: Results, names: list[str], cost: Callable[[list[Run]], float]
) -> None:
    ours = [name for name in names if name.startswith("shulin")]
    rows, ratios = [], {name: [] for name in ours}
    for workload, runs in results.items():
        costs = {name: cost(runs[name]) if runs[name] else np.nan for name in names}
        best_peer = np.nanmin([np.inf] + [costs[name] for name in names if name not in ours])
        for name in ours:
            ratios[name].append(best_peer / max(costs[name], 1e-9))
        cells = [
            "-" if np.isnan(value) else f"{float(f'{value:.3g}'):g}" for value in costs.values()
        ]
        rows.append([workload, *cells, *(f"**{ratios[name][-1]:.1f}**" for name in ours)])
    means = [f"**{statistics.geometric_mean(ratios[name]):.1f}**" for name in ours]
    rows.append(["geometric mean", *[""] * len(names), *means])
    print_table(
        title, ["workload", *names, *(name.replace("shulin", "ratio") for name in ours)], rows
    )


def print_results(results: Results, names: list[str]) -> None:
    plain = [name for name in names if name != AVX2]
    in_python = [name for name in plain if name != "ranger"]
    print_race("Seconds to fit", results, names, lambda runs: min(run.fit for run in runs))
    print_race(
        "Milliseconds to predict the test rows",
        results,
        plain,
        lambda runs: 1e3 * min(run.predict for run in runs),
    )
    print_race(
        "Microseconds to predict one row",
        results,
        in_python,
        lambda runs: 1e6 * min(run.one_row for run in runs),
    )
    print_race(
        "Megabytes at the peak of a fit, beyond the input",
        results,
        plain,
        lambda runs: runs[0].megabytes,
    )

    def scores(runs: list[Run]) -> str:
        values = [run.score for run in runs]
        return f"{np.mean(values):.4g} ± {np.ptp(values) / 2:.1g}" if runs else "-"

    rows = [
        [workload, *(scores(runs[name]) for name in plain)] for workload, runs in results.items()
    ]
    print_table(
        "Test accuracy or RMSE: mean and half the range over seeds", ["workload", *plain], rows
    )


def main() -> None:
    import shulin

    everyone = contenders.NAMES.copy()
    if shulin.instruction_set() == "avx512":
        everyone.insert(1, AVX2)
    parser = argparse.ArgumentParser(description=__doc__)
    known = ", ".join(workloads.MAIN | workloads.OTHER)
    parser.add_argument(
        "workloads", nargs="*", help=f"main (the default), other, or any of: {known}"
    )
    parser.add_argument("--only", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3, help="runs of each; the fastest counts")
    arguments = parser.parse_args()
    groups = {"main": list(workloads.MAIN), "other": list(workloads.OTHER)}
    chosen = [
        name for group in arguments.workloads or ["main"] for name in groups.get(group, [group])
    ]

    packages = ["shulin", "scikit-learn-intelex", "scikit-learn", "ydf"]
    script = "cat(format(packageVersion('ranger')))"
    ranger = subprocess.check_output([workloads.RSCRIPT, "-e", script], text=True)
    print(*(f"{name} {version(name)}," for name in packages), f"ranger {ranger};", end=" ")
    print(f"{arguments.threads} threads, {shulin.instruction_set()}")
    results: Results = {}
    for workload in chosen:
        load(workload)
        for name in arguments.only:
            print(f"{workload}: {name}", file=sys.stderr)
            runs = measure_alone(name, workload, arguments.threads, arguments.seeds)
            results.setdefault(workload, {})[name] = runs
    print_results(results, arguments.only)


if __name__ == "__main__":
    main()
