"""Looking inside a fitted model: importance, proximity, SHAP values and effects."""

import json
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from . import _frames, _native
from ._base import Estimator
from ._data import Array, Data, label_text, sparse_rows
from ._errors import DataError, OptionError
from ._native import Inspector
from ._options import draw_seed
from ._report import Report, write_picture

Floats = NDArray[np.float64]
Feature = str | int


class ImportanceSettings(NamedTuple):
    oob: bool
    conditional: bool
    threshold: float
    loss: str
    groups: list[tuple[str, list[str]]]
    by_row: bool
    repeats: int | None
    refits: int
    seed: int


@dataclass(frozen=True, repr=False, eq=False)
class Importance:
    """For each feature or group, in the order of the columns. It prints as a table with bars."""

    feature_names: list[str]
    importances_mean: Floats
    standard_errors: Floats
    by_class: Floats | None
    """Features by `classes_`."""
    by_row: Floats | None
    """Rows by features."""
    p_values: Floats | None
    correlations: list[dict[str, Any]]
    """Strongly correlated pairs, which share the credit unless importance is conditional."""
    text: str
    svg: str

    def plot(self, path: str | PathLike[str]) -> None:
        """Draws the bars in an `.svg` or `.png` file."""
        write_picture(self.svg, path)

    def __repr__(self) -> str:
        return self.text


class Inspected(Estimator):
    """Features are given by name or by their position in `X`, and results by feature are in the
    order that `X` has them. With `oob`, `X` must be the training data.
    """

    def report(
        self,
        X: Any,
        y: Any,
        path: str | PathLike[str] | None = None,
        *,
        sample_weight: Any = None,
        times: Iterable[float] | None = None,
        worst: int = 0,
    ) -> Report:
        """A verdict, scores and charts, which are written to `path` as one HTML file.

        Give the training data, whose rows are then predicted by trees that did not see them, or new
        rows. `times` are those of a survival model's calibration. The page has no rows, unless
        `worst` asks for that many of the worst predicted.
        """
        data, call = self._read_labelled(X, y, sample_weight), " ".join(repr(self).split())
        at = None if times is None else list(times)
        native = _native.Report(
            self._fitted(), data, self._threads(), call, at, _count("worst", worst)
        )
        report = Report(native)
        if path is not None:
            report.save(path)
        return report

    def oob_importance(
        self,
        X: Any,
        y: Any,
        conditional: bool = False,
        *,
        sample_weight: Any = None,
        held_out: bool = False,
        threshold: float = 0.2,
        loss: str = "error",
        groups: Mapping[str, Iterable[Feature]] | None = None,
        by_row: bool = False,
        n_repeats: int | None = None,
        n_refits: int = 0,
        random_state: Any = 0,
    ) -> Importance:
        """How much a tree's loss rises when a feature is permuted among its out-of-bag rows.

        Give the training data, or other rows with `held_out`. If `conditional`, a feature is
        permuted only among rows that are alike in the features related to it: those for which
        1 - p is above `threshold`. `loss` may be `"brier"`. `n_refits` gives p-values.
        """
        named = [(str(name), self._feature_names(X, own)) for name, own in (groups or {}).items()]
        repeats = None if n_repeats is None else _count("n_repeats", n_repeats)
        settings = ImportanceSettings(
            not held_out, bool(conditional), threshold, loss, named, bool(by_row), repeats,
            _count("n_refits", n_refits), draw_seed(random_state),
        )  # fmt: skip
        if not held_out and not hasattr(self, "n_estimators"):
            raise OptionError("a single tree has no rows out of bag\n  give others with `held_out`")
        read = self._read_labelled if held_out else self._read_training_again
        data = read(X, y, sample_weight)
        (record, text, svg), of_rows = self._inspector().importance(data, settings)
        found = json.loads(record)
        keys = "means", "standard_errors", "by_class", "p_values"
        means, errors, by_class, p_values = (np.array(found[key], float) for key in keys)
        # A group stands where its first member does.
        column_of = dict(zip(self._fitted().feature_names, self._feature_positions(X), strict=True))
        column_of |= {
            name: min(column_of.get(member, 0) for member in members)
            for name, members in named
            if members
        }
        order = np.argsort([column_of[name] for name in found["names"]], kind="stable")
        return Importance(
            [found["names"][at] for at in order],
            means[order],
            errors[order],
            self._by_class(by_class[order]) if by_class.size else None,
            of_rows.reshape(-1, len(means))[:, order] if by_row else None,
            p_values[order] if n_refits else None,
            found["correlations"],
            text,
            svg,
        )

    def proximity(
        self,
        X: Any,
        new: Any = None,
        *,
        oob: bool = False,
        n_neighbors: int | None = None,
        least: float | None = None,
    ) -> Any:
        """The share of the trees in which two rows reach the same leaf: rows of `new` by `X`.

        Without `new`, `X` is compared with itself. With `n_neighbors` or `least` the matrix is
        sparse, and has only each row's nearest others, or the shares at least that large.
        """
        data, others = self._read(X)[1], None if new is None else self._read(new)[1]
        if n_neighbors is None and least is None:
            shape = (others or data).shape[0], data.shape[0]
            return self._inspector().proximity(data, oob, others).reshape(shape)
        if n_neighbors is not None and least is not None:
            raise OptionError("`n_neighbors` and `least` are both set\n  use one of them")
        count = None if n_neighbors is None else _count("n_neighbors", n_neighbors)
        pairs = self._inspector().pairs(data, oob, others, count, least or 0.0)
        return sparse_rows(pairs, data.shape[0])

    def mds(
        self, X: Any, n_components: int = 2, *, oob: bool = False, return_eigenvalues: bool = False
    ) -> Any:
        """Rows by components: the classical scaling of 1 - proximity."""
        count = _count("n_components", n_components)
        points, eigenvalues = self._inspector().scaling(self._read(X)[1], oob, count)
        points = points.reshape(-1, count)
        return (points, eigenvalues) if return_eigenvalues else points

    def plot_mds(
        self,
        X: Any,
        path: str | PathLike[str],
        labels: Any = None,
        *,
        pairs: Iterable[Feature] = (),
        n_components: int = 2,
        oob: bool = False,
    ) -> None:
        """Draws `mds`, coloured by `labels`; with `pairs`, in a scatter-plot matrix of those."""
        data = self._read(X)[1]
        texts = [] if labels is None else list(map(label_text, np.asarray(labels).ravel()))
        if labels is not None and len(texts) != data.shape[0]:
            raise DataError(f"`labels` must have a value for each of the {data.shape[0]} rows")
        count, names = _count("n_components", n_components), self._feature_names(X, pairs)
        data = data._replace(names=self._fitted().feature_names) if data.names is None else data
        write_picture(self._inspector().map(data, oob, count, names, texts), path)

    def outlier_scores(self, X: Any, y: Any = None, *, oob: bool = False) -> Floats:
        """How far each row is from the others, or with `y` from its class. Above 10 is suspect."""
        data = self._read(X)[1] if y is None else self._read_labelled(X, y, None)
        return self._inspector().outliers(data, oob)

    def shap_values(self, X: Any) -> Floats:
        """Exact SHAP values: rows by features, and for classes or several targets by those too."""
        return self._shap_values(X)[0]

    def explain(self, X: Any) -> dict[str, Any]:
        """`values`, `base_values`, `data` and `feature_names`, as `shap.Explanation` takes them."""
        values, base = self._shap_values(X)
        columns = sorted(zip(self._feature_positions(X), self._fitted().feature_names, strict=True))
        names = [name for _, name in columns]
        return {
            "values": values,
            "base_values": self._by_output(np.tile(base, (len(values), 1))),
            "data": self._with_amounts(X, _frames.cells(X, [at for at, _ in columns]), names),
            "feature_names": names,
        }

    def _with_amounts(self, X: Any, cells: Array, names: list[str]) -> Array:
        """The cells, with numbers in place of texts such as "13.1%", which plots cannot order."""
        if cells.dtype.kind in "OU":
            cells = cells.astype(object)
            numbers = {
                own.name: own.values for own in self._read(X)[1].columns if own.kind == "numeric"
            }
            for at, name in enumerate(names):
                if name in numbers and str in set(map(type, cells[:, at])):
                    cells[:, at] = numbers[name].ravel()
        return cells

    def effect(
        self, X: Any, *features: Feature, points: int | None = None, sample: int = 500
    ) -> Bunch:
        """Partial dependence on one feature or a pair, over at most `sample` of the rows.

        `average` has an axis for each of `grid_values`, and then one for classes or targets if
        there are several. `individual` has an axis for `rows` before those. Dates are seconds since
        1970.
        """
        arguments = self._effect_arguments(X, features, points, sample)
        record, (average, individual) = self._inspector().effect(*arguments)
        grids, rows = json.loads(record)
        shape = tuple(map(len, grids))
        curves = np.moveaxis(individual.reshape(*shape, len(rows), -1), -2, 0)
        return Bunch(
            grid_values=list(map(np.array, grids)),
            average=self._by_output(average.reshape(*shape, -1)),
            individual=self._by_output(curves),
            rows=np.array(rows),
        )

    def plot_effects(
        self,
        X: Any,
        path: str | PathLike[str],
        *features: Feature,
        points: int | None = None,
        sample: int = 500,
    ) -> None:
        """Draws an `effect`, or without features those of the 12 strongest."""
        arguments = self._effect_arguments(X, features, points, sample)
        write_picture(self._inspector().effects_chart(*arguments), path)

    @property
    def _repr_html_(self) -> Callable[[], str]:
        return self._summary if self.__sklearn_is_fitted__() else super()._repr_html_

    def _repr_mimebundle_(self, **settings: Any) -> Any:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**settings)
        return {"text/plain": repr(self), "text/html": self._summary()}

    def _summary(self) -> str:
        score = self.__dict__.get("oob_score_")
        facts = [] if score is None else [("Out-of-bag score", f"{score:.4f}")]
        return _native.notebook_summary(self._fitted(), type(self).__name__, facts)

    def _read_training_again(self, X: Any, y: Any, sample_weight: Any) -> Data:
        if sample_weight is None and self._fitted().weight_name is not None:
            raise OptionError("the model was fitted with weights\n  give them as `sample_weight`")
        return self._read_labelled(X, y, sample_weight)

    def _effect_arguments(
        self, X: Any, features: Iterable[Feature], points: int | None, sample: int
    ) -> tuple[Data, list[str], int | None, int]:
        most = None if points is None else _count("points", points)
        return self._read(X)[1], self._feature_names(X, features), most, _count("sample", sample)

    def _shap_values(self, X: Any) -> tuple[Floats, Floats]:
        """The values, and what they are added to."""
        data, positions = self._read(X)[1], self._feature_positions(X)
        values, base = self._inspector().explain(data)
        values = values.reshape(data.shape[0], len(positions), len(base))
        if positions != sorted(positions):
            values = values[:, np.argsort(positions)]
        return self._by_output(values), base

    def _by_output(self, values: Floats) -> Floats:
        is_one_number = values.shape[-1] == 1 and not self._classes()
        return values[..., 0] if is_one_number else self._by_class(values)

    def _feature_names(self, X: Any, features: Iterable[Feature]) -> list[str]:
        names = dict(zip(self._feature_positions(X), self._fitted().feature_names, strict=True))
        given = [features] if isinstance(features, str) else list(features)
        if wrong := [at for at in given if not isinstance(at, str) and at not in names]:
            raise OptionError(f"there is no feature {wrong[0]!r}\n  use a name, or a position")
        return [feature if isinstance(feature, str) else names[feature] for feature in given]

    def _inspector(self) -> Inspector:
        return Inspector(self._fitted(), self._threads())


def _count(name: str, given: Any) -> int:
    if not isinstance(given, numbers.Integral) or int(given) < 0:
        raise OptionError(f"`{name}`: it cannot be {given!r}\n  use a whole number")
    return int(given)
