"""Races the methods beyond plain forests, and prints their tables of docs/performance.md."""

import argparse

import conditional
import inspection
import single_trees
import survival
import tuning
from races import print_races

GROUPS = {
    "trees": single_trees,
    "conditional": conditional,
    "survival": survival,
    "inspection": inspection,
    "tuning": tuning,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", choices=GROUPS, help="by default, all")
    parser.add_argument("--jobs", default="", help="only those whose name has this text")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.groups or GROUPS:
        group = GROUPS[name]
        races = {job: race for job, race in group.RACES.items() if arguments.jobs in job}
        print_races(str(group.__doc__), group.FIGURE, races, arguments.no_peers)


if __name__ == "__main__":
    main()
