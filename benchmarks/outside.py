"""Peers that are not Python libraries: R's packages, and Weka."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from workloads import RSCRIPT, WORK

WEKA = WORK / "weka" / "usr" / "share" / "java" / "weka.jar"
JAVA = WORK / "r" / "bin" / "java"


def in_r(frame: pd.DataFrame, setup: str, timed: str, figure: str, repeats: int = 2) -> list[float]:
    """The best seconds of `timed`, and `figure`. The frame is `d`, and the result is `fit`."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder) / "d.csv", index=False)
        script = f"""
            d <- read.csv("d.csv", stringsAsFactors = TRUE, na.strings = "")
            suppressMessages({{ {setup} }})
            seconds <- Inf
            for (run in seq_len({repeats})) {{
                start <- Sys.time()
                fit <- {{ {timed} }}
                seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
                if (seconds > 20) break
            }}
            writeBin(c(seconds, as.numeric({figure})), "results")
        """
        (Path(folder) / "script.R").write_text(script)
        subprocess.run([RSCRIPT, "script.R"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return list(np.fromfile(Path(folder) / "results"))


def in_weka(frame: pd.DataFrame, classifier: str) -> list[float]:
    """The seconds that Weka says it took to build a tree for the last column, and its leaves."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "d.arff"
        with path.open("w") as file:
            print("@relation d", file=file)
            for name, column in frame.items():
                is_number = pd.api.types.is_numeric_dtype(column)
                kind = (
                    "numeric" if is_number else f"{{{','.join(sorted(column.dropna().unique()))}}}"
                )
                print(f"@attribute {name} {kind}", file=file)
            print("@data", file=file)
            frame.to_csv(file, header=False, index=False, na_rep="?")
        command = [JAVA, "-Xmx4g", "-cp", WEKA, f"weka.classifiers.trees.{classifier}"]
        output = subprocess.check_output([*command, "-t", path, "-no-cv"], text=True)
    seconds = re.search(r"Time taken to build model: ([\d.]+)", output)
    assert seconds
    leaves = re.findall(r"(?m)^[| ]*\S+ (?:=|<=|>) \S+: ", output)
    return [float(seconds[1]), len(leaves)]
