"""Races shulin's forests against its peers', and prints tables for docs/performance.md."""

import multiprocessing
import os
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

import unseen
import workloads
from contenders import IN_PYTHON, UnsupportedError
from measuring import Run, run_in_python, run_outside
from races import print_table
from workloads import Workload

AVX2, RUST = "shulin AVX2", "shulin Rust"
GROUPS = {
    "main": workloads.MAIN,
    "variants": workloads.VARIANTS,
    "inputs": unseen.INPUTS,
    "options": unseen.OPTIONS,
}
LONG_FIT = 4
Results = dict[str, dict[str, list[Run]]]
# Each figure's title, and what it is multiplied by.
FIGURES = {
    "fit": ("Seconds to fit", 1),
    "predict": ("Milliseconds to predict the test rows", 1e3),
    "probabilities": ("Milliseconds for their probabilities", 1e3),
    "one_row": ("Microseconds to predict one row", 1e6),
    "megabytes": ("Megabytes at the peak of a fit, beyond the input", 1),
    "file_megabytes": ("Megabytes of the model file", 1),
    "save": ("Seconds to save", 1),
    "load": ("Seconds to load", 1),
}


def load(name: str) -> Workload:
    path = workloads.WORK / "workloads" / f"{name}.pickle"
    if not path.exists():
        make = next(group[name] for group in GROUPS.values() if name in group)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def measure(contender: str, workload: str, threads: int, seeds: int) -> list[Run]:
    """A run for each seed, or for only the first if that is long."""
    with_file = workload in workloads.MAIN and contender != AVX2
    if contender == AVX2:
        contender, os.environ["SHULIN_SIMD"] = "shulin", "avx2"
    work, runs = load(workload), []
    try:
        if contender in IN_PYTHON:
            # Imports and first-call set-up are not part of anyone's time or memory.
            weights = None if work.weights is None else work.weights[:50]
            settings = (
                work.settings | {"oob_score": False}
                if "oob_score" in work.settings
                else work.settings
            )
            few = replace(work, train=work.train[:50], y=work.y[:50], weights=weights)
            IN_PYTHON[contender](replace(few, trees=2, settings=settings), threads, 0)
        while len(runs) < seeds and all(run.fit < LONG_FIT for run in runs):
            arguments = contender, work, threads, len(runs)
            is_first = with_file and not runs
            in_python = contender in IN_PYTHON
            runs.append(
                run_in_python(*arguments, is_first) if in_python else run_outside(*arguments)
            )
    except UnsupportedError:
        return []
    return runs


def alone(work: Callable[..., list[Run]], *arguments: object) -> list[Run]:
    """In a process of its own, so that no library pays for another's threads or memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def best(runs: list[Run], figure: str) -> float:
    values = [getattr(run, figure) for run in (runs[:1] if figure == "megabytes" else runs)]
    return float(np.fmin.reduce([np.nan, *values]))


def ratio(runs: dict[str, list[Run]], ours: str, figure: str) -> float:
    """For one row, the peers are the libraries that also fit."""
    apart = ("shulin", "ONNX") if figure == "one_row" else "shulin"
    peers = [best(own, figure) for name, own in runs.items() if not name.startswith(apart)]
    return float(np.fmin.reduce([np.nan, *peers]) / np.maximum(best(runs[ours], figure), 1e-9))


def short(value: float) -> str:
    return "-" if np.isnan(value) else f"{float(f'{value:.3g}'):g}"


def bold(value: float) -> str:
    return "-" if np.isnan(value) else f"**{value:.1f}**"


def mean_score(runs: list[Run]) -> str:
    return f"{np.mean([run.score for run in runs]):.4g}" if runs else "-"


def print_figure(results: Results, figure: str) -> None:
    title, unit = FIGURES[figure]
    everyone = next(iter(results.values()))
    names = [n for n in everyone if any(best(own[n], figure) >= 0 for own in results.values())]
    ours = [name for name in names if name.startswith("shulin")]
    ratios = np.array([[ratio(own, name, figure) for name in ours] for own in results.values()])
    rows = [
        [workload, *(short(unit * best(own[name], figure)) for name in names), *map(bold, line)]
        for (workload, own), line in zip(results.items(), ratios, strict=True)
        if best(own["shulin"], figure) >= 0
    ]
    means = np.exp(np.nanmean(np.log(ratios), axis=0))
    rows.append(["geometric mean", *[""] * len(names), *map(bold, means)])
    print_table(title, ["workload", *names, *(n.replace("shulin", "ratio") for n in ours)], rows)


def print_in_full(results: Results) -> None:
    for figure in FIGURES:
        print_figure(results, figure)
    names = [
        name for name in next(iter(results.values())) if name not in (AVX2, RUST, "ONNX Runtime")
    ]
    rows = [[name, *(mean_score(own[n]) for n in names)] for name, own in results.items()]
    print_table("Test accuracy or RMSE", ["workload", *names], rows)


def print_ratios(title: str, results: Results) -> None:
    figures = ["fit", "predict", "probabilities", "one_row", "megabytes"]
    rows = []
    for workload, own in results.items():
        peers = [name for name in own if name != "shulin" and own[name]]
        fastest = min(peers, key=lambda name: best(own[name], "fit"), default="")
        ratios = [bold(ratio(own, "shulin", figure)) for figure in figures]
        scores = [mean_score(own.get(name, [])) for name in ("shulin", fastest)]
        rows.append([workload, short(best(own["shulin"], "fit")), fastest, *ratios, *scores])
    header = ["workload", "seconds", "fastest peer", "fit", "predict", "probabilities", "one row"]
    print_table(title, [*header, "memory", "score", "the peer's"], rows)


def race(group: str, jobs: str, only: list[str] | None, threads: int, seeds: int) -> None:
    import shulin

    everyone = ["shulin", "oneDAL", "scikit-learn", "YDF"]
    if group == "main":
        narrower = [AVX2] if shulin.instruction_set() == "avx512" else []
        everyone = ["shulin", RUST, *narrower, *everyone[1:], "ranger", "ONNX Runtime"]
    results: Results = {}
    for workload in filter(lambda name: jobs in name, GROUPS[group]):
        load(workload)
        for name in filter(lambda name: name in ["shulin", *(only or everyone)], everyone):
            runs = alone(measure, name, workload, threads, seeds)
            results.setdefault(workload, {})[name] = runs
            print(workload, name, *(short(best(runs, own)) for own in FIGURES), file=sys.stderr)
    if results and group == "main":
        print_in_full(results)
    elif results:
        print_ratios(group.capitalize(), results)
