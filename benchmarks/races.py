"""One job, done by shulin and by each peer that can."""

import sys
import time
from collections.abc import Callable
from typing import Any

# Each gives its seconds, and a figure that shows whether it did the same job.
Contender = Callable[[], list[float]]
Race = Callable[[], dict[str, Contender]]


def in_python(
    action: Callable[[], Any], figure: Callable[[Any], float], runs: int = 3
) -> Contender:
    """The best of some runs, or of more if they are brief, or of one if it is long."""

    def run() -> list[float]:
        times: list[float] = []
        while len(times) < (runs if sum(times) > 0.5 else 20) and sum(times) < 5:
            start = time.perf_counter()
            result = action()
            times.append(time.perf_counter() - start)
        return [min(times), figure(result)]

    return run


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n### {title}\n")
    for row in [header, ["---"] + ["---:"] * (len(header) - 1), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)


def print_races(title: str, figure: str, races: dict[str, Race], only: list[str] | None) -> None:
    rows = []
    for job, race in races.items():
        results = {}
        for name, contender in race().items():
            if only is None or name in ["shulin", *only]:
                results[name] = contender()
                print(job, name, *results[name], file=sys.stderr)
        seconds, own = results.pop("shulin")
        best = min((peer[0] for peer in results.values()), default=float("nan"))
        peers = ", ".join(f"{name} {peer[0]:.3g}" for name, peer in results.items())
        figures = ", ".join(f"{value:.5g}" for value in [own, *(p[1] for p in results.values())])
        rows.append([job, f"{seconds:.3g}", peers, f"**{best / seconds:.1f}**", figures])
    print_table(title, ["job", "shulin", "peers", "ratio", figure], rows)
