"""Every Python and console example in the docs runs."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import shulin

ROOT = Path(__file__).parents[2]
EXAMPLES = [
    pytest.param(language, code, id=page.name)
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for language, code in re.findall(
        r"```(python|console)\n(.*?)```", page.read_text("utf-8"), re.S
    )
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_example(language, code, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    (tmp_path / "example.py").write_text(code, "utf-8")
    lines = [f"-m {line.removeprefix('$ ')}" for line in code.splitlines()]
    for line in lines if language == "console" else ["example.py"]:
        done = subprocess.run(
            [sys.executable, *shlex.split(line)], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()


def test_docstring():
    assert doctest.testmod(shulin) == (0, 4)
