"""Fast decision trees and random forests with exact splits: a drop-in for scikit-learn's.

>>> from sklearn.datasets import load_iris
>>> from shulin import RandomForestClassifier
>>> X, y = load_iris(return_X_y=True)
>>> RandomForestClassifier(oob_score=True, random_state=0).fit(X, y).oob_score_ > 0.9
True
"""

from ._conditional import (
    ConditionalForestClassifier,
    ConditionalForestRegressor,
    ConditionalSurvivalForest,
    ConditionalSurvivalTree,
    ConditionalTreeClassifier,
    ConditionalTreeRegressor,
)
from ._errors import (
    DataError,
    DataWarning,
    ModelError,
    OptionError,
    OutOfBagWarning,
    ShulinError,
    ShulinWarning,
    TooLargeError,
    UnseenLevelWarning,
)
from ._forests import (
    C45ForestClassifier,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    ID3ForestClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ._inspect import Importance
from ._learning import UnsupervisedForest, impute, tune
from ._load import load
from ._log_rank import RandomSurvivalForest, SurvivalTree
from ._native import __version__, instruction_set
from ._report import Report
from ._single import Steps
from ._survival import concordance, kaplan_meier, log_rank, survival_target
from ._tables import read_table
from ._trees import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
    ID3Classifier,
)

__all__ = [
    "C45Classifier",
    "C45ForestClassifier",
    "ConditionalForestClassifier",
    "ConditionalForestRegressor",
    "ConditionalSurvivalForest",
    "ConditionalSurvivalTree",
    "ConditionalTreeClassifier",
    "ConditionalTreeRegressor",
    "DataError",
    "DataWarning",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "ID3Classifier",
    "ID3ForestClassifier",
    "Importance",
    "ModelError",
    "OptionError",
    "OutOfBagWarning",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "RandomSurvivalForest",
    "Report",
    "ShulinError",
    "ShulinWarning",
    "Steps",
    "SurvivalTree",
    "TooLargeError",
    "UnseenLevelWarning",
    "UnsupervisedForest",
    "__version__",
    "concordance",
    "impute",
    "instruction_set",
    "kaplan_meier",
    "load",
    "log_rank",
    "read_table",
    "survival_target",
    "tune",
]

# Pickles then name the public path, and outlive a move between private modules.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
