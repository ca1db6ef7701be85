"""Names that hold control characters are shown as text, and kept as they are in data."""

import numpy as np
import pandas as pd
import pytest

import shulin

CONTROLS = "\x1b\x07\x7f\x85\x9b\u2028\u202e\u2067"
# Persian with a non-joiner, and an emoji with a joiner.
LEGITIMATE = "\u0645\u06cc\u200c\u0631\u0648 \U0001f469\u200d\U0001f52c"


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "RandomForestClassifier"])
def test_nothing_that_is_shown_has_a_control_character(name):
    rows = np.arange(90)
    levels = np.array([f"a{CONTROLS}z", LEGITIMATE])[rows % 2]
    X = pd.DataFrame({f"k{CONTROLS}z": levels, f"x{CONTROLS}z": rows * 37 % 11})
    y = pd.Series(np.where(rows % 11 == 0, levels[0], levels), name=f"y{CONTROLS}z")
    model = getattr(shulin, name)(random_state=0).fit(X, y)
    report = model.report(X, y, worst=3)
    shown = [repr(report), report.html, *map(report.to_svg, report.charts)]
    shown += model._repr_mimebundle_().values()
    if "Tree" in name:
        shown += [model.to_text(), model.to_rules(), model.to_dot(), repr(model.steps(X, y))]
    for text in shown:
        assert not set(text) & set(CONTROLS)
    assert r"\u{202e}" in model._repr_html_()
    assert LEGITIMATE in model._repr_html_()
    assert set(model.predict(X)) == set(y)
