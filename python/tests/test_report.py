"""The report: its figures against scikit-learn's, and its page in a browser."""

import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from sklearn import metrics

import shulin

SCRIPT = '<script>console.error("ran")</script><img src="x">$a$ {{ 1 }}'
MODELS = {
    "RandomForestClassifier": {"roc", "precision-recall", "calibration", "trees", "map"},
    "ExtraTreesRegressor": {"predicted", "residuals", "coverage", "trees", "map"},
    "ConditionalSurvivalForest": {"risk-groups", "brier", "calibration", "trees", "map"},
    "C45Classifier": {"roc", "precision-recall", "calibration", "tree", "pruning"},
    "DecisionTreeRegressor": {"predicted", "residuals", "tree", "pruning"},
    "SurvivalTree": {"risk-groups", "brier", "calibration", "tree"},
}


def problem(name, rows=400):
    random = np.random.default_rng(0)
    level = random.choice([SCRIPT, "晴", "</svg>"], rows)
    X = pd.DataFrame({SCRIPT: random.normal(size=rows), "很长的名字" * 9: level})
    signal = (X[SCRIPT] + (level == "晴") + random.normal(size=rows) / 2).rename("<b>y")
    if "Surv" in name:
        return X, shulin.survival_target(np.exp(-signal / 4), random.random(rows) < 0.8)
    return X, signal.gt(1.2).map({True: SCRIPT, False: "no"}) if "Class" in name else signal


def text_of(report):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", report.html)).split())


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
    # Google Chrome is not on the PATH on macOS, but Playwright knows where it is installed.
    where = {"executable_path": path} if path else {"channel": "chrome"}
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-quic"]
        yield playwright.chromium.launch(**where, args=offline)


@pytest.mark.parametrize("name", MODELS)
def test_the_page_is_offline_inert_and_fits_a_phone(name, browser, tmp_path):
    X, y = problem(name)
    path = tmp_path / "report.html"
    report = getattr(shulin, name)(random_state=0).fit(X, y).report(X, y, path, worst=3)
    assert set(report.charts) == MODELS[name] | {"importance", "effects"}
    assert "etter than using no model." in report.verdict

    page, events = browser.new_page(viewport={"width": 375, "height": 700}), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    assert page.locator("script, img, h1 b").count() == 0
    assert SCRIPT in page.locator("th").all_text_contents()
    assert page.locator("figure > div > div > svg").count() >= len(report.charts)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator("#verdict").bounding_box()["y"] < 300
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize("name", MODELS)
def test_each_chart_stands_alone(name, tmp_path):
    X, y = problem(name, 120)
    X = X.set_axis(["a", "b"], axis=1).replace("晴", "sun")
    report = getattr(shulin, name)(random_state=0).fit(X, y).report(X, y)
    assert len({report.to_svg(chart) for chart in report.charts}) == len(report.charts)
    report.plot(tmp_path / "all.png")
    assert (tmp_path / "all.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(shulin.OptionError, match=report.charts[0]):
        report.plot(tmp_path / "x.svg", "pie")


def test_figures_for_classes_are_scikit_learns():
    X, y = problem("Class", 900)
    forest = shulin.RandomForestClassifier(50, min_samples_leaf=5).fit(X[:300], y[:300])
    text, rare = text_of(forest.report(X[300:], y[300:])), y[300:] == SCRIPT
    chances = forest.predict_proba(X[300:])[:, 0]
    assert f"On 600 new rows it is right for {forest.score(X[300:], y[300:]):.1%}" in text
    assert f"area {metrics.roc_auc_score(rare, chances):.3f}" in text
    assert f"average {metrics.average_precision_score(rare, chances):.3f}" in text
    flags = chances >= 0.3
    shares = flags.mean(), flags[rare].mean(), rare[flags].mean(), flags[~rare].mean()
    assert " ".join(["0.3", *(f"{share:.1%}" for share in shares)]) in text


def test_coverage_and_numbers_at_risk_are_recounted():
    X, y = problem("numbers", 900)
    forest = shulin.RandomForestRegressor(50).fit(X[:300], y[:300])
    low, high = forest.predict_interval(X[300:], 0.9).T
    held = y[300:].between(low, high).mean()
    assert f"90.0% {held:.1%} {np.mean(high - low):.3f}" in text_of(forest.report(X[300:], y[300:]))

    X, y = problem("Surv", 900)
    forest = shulin.RandomSurvivalForest(50).fit(X[:300], y[:300])
    report = forest.report(X[300:], y[300:], times=[0.75])
    risks = forest.predict(X[300:])
    highest = y[300:]["time"][risks >= np.sort(risks)[400]]
    counts = " ".join(str(np.sum(highest >= time)) for time in (0, 0.5, 1, 1.5))
    assert f"middle {counts} " in text_of(report)
    assert "time 0.75" in text_of(report)


@pytest.mark.parametrize("name", ["ExtraTreesClassifier", "DecisionTreeClassifier"])
def test_a_model_that_learnt_noise_by_heart_is_not_flattered(name):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(500, 4)), random.random(500) < 0.3
    model = getattr(shulin, name)(random_state=0).fit(X, y)
    assert model.score(X, y) == 1
    assert model.report(X, y).verdict.startswith("No better than using no model.")
    assert "too good to be true" in model.report(X[::-1], y[::-1]).verdict


def test_rows_are_shown_only_if_asked_and_a_wide_report_is_small():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(300, 1000))).add_prefix("feature ")
    y = (X["feature 0"] * 6).clip(-13, 12).round()
    for model in shulin.RandomForestClassifier(20), shulin.DecisionTreeClassifier():
        report = model.set_params(random_state=0).fit(X, y).report(X, y)
        assert len(report.html.encode()) < 3e6
    cells = set(map(repr, X["feature 0"]))
    assert not cells & set(text_of(report).split())
    assert len(cells & set(text_of(model.report(X, y, worst=5)).split())) == 5


def test_a_notebook_shows_a_summary():
    X, y = problem("Class")
    forest = shulin.RandomForestClassifier(30, oob_score=True)
    assert "sk-" in forest._repr_html_()
    summary = forest.fit(X, y)._repr_mimebundle_()["text/html"]
    assert f"{forest.oob_score_:.4f}" in summary
    assert "30 trees" in summary
    assert "<script" not in summary + forest.report(X, y)._repr_html_()
