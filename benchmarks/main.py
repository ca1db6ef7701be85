"""Measures shulin beside its peers, and prints the tables of docs/performance.md."""

import argparse
import subprocess
from importlib.metadata import version

import compare
import conditional
import files
import growth
import inspection
import single_trees
import survival
import tuning
from races import print_races
from workloads import RSCRIPT

METHODS = {
    "files": files,
    "trees": single_trees,
    "conditional": conditional,
    "survival": survival,
    "inspection": inspection,
    "tuning": tuning,
}
GROUPS = [*compare.GROUPS, "growth", *METHODS]


def print_versions() -> None:
    import shulin

    packages = ["shulin", "scikit-learn-intelex", "scikit-learn", "ydf", "onnxruntime", "pandas"]
    script = "cat(format(packageVersion('ranger')))"
    ranger = subprocess.check_output([RSCRIPT, "-e", script], text=True)
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    print(f"{versions}, ranger {ranger}; {shulin.instruction_set()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"by default all: {', '.join(GROUPS)}")
    parser.add_argument("--jobs", default="", help="only those whose name has this text")
    parser.add_argument("--only", nargs="+", help="only these, beside shulin")
    parser.add_argument("--seeds", type=int, default=2, help="fits of each; the fastest counts")
    given = parser.parse_args()
    if unknown := set(given.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}")
    print_versions()
    for name in given.groups or GROUPS:
        if name in compare.GROUPS:
            compare.race(name, given.jobs, given.only, 2, given.seeds)
        elif name == "growth":
            growth.main()
        else:
            group = METHODS[name]
            races = {job: race for job, race in group.RACES.items() if given.jobs in job}
            print_races(str(group.__doc__), group.FIGURE, races, given.only)


if __name__ == "__main__":
    main()
