"""The Recipe: everything that decides a model."""

from typing import Annotated, Literal

from pydantic import Field

from core.records.dataset import Selection
from core.records.ids import FieldId
from core.spec import Spec

TARGETS = {"levels": t"Every level", "severe": t"Severe or not", "fatal": t"Worst level or not"}
VALIDATIONS = {
    "holdout": t"A random fifth",
    "kfold": t"Five folds",
    "later": t"The latest fifth",
    "districts": t"A fifth of the districts",
}
type Settings = dict[str, int | float]


class Recipe(Spec):
    """Everything that decides a model. Shares run from 0 to 1, and `tune_seconds` is in seconds.

    >>> core.Recipe(learner="forest", leave_out=["Weather"]).leave_out
    ('weather',)
    """

    selection: Selection = Selection()
    unit: str = "crash"
    target: Literal["levels", "severe", "fatal"] = "levels"
    split_by: FieldId | None = None
    """A field with a model of its own for each value."""
    after_the_fact: bool = True
    """Use fields that are known only after an investigation."""
    leave_out: tuple[FieldId, ...] = ()
    most_missing: Annotated[float, Field(ge=0, le=1)] = 1
    selector: str | None = None
    keep: Annotated[int, Field(ge=1)] = 20
    """How many fields the selector keeps."""
    balance: str = "threshold"
    alpha: Annotated[float, Field(ge=0, le=2)] = 0.35
    """The exponent of class weights."""
    ratio: Annotated[float, Field(gt=0, le=1)] = 1
    """The size that resampling gives a rarer level, as a share of the commonest."""
    learner: str = "xgboost"
    settings: Settings = {}
    ordered: bool = True
    """XGBoost in stages along the severity scale."""
    focal: bool = False
    """A focal loss for the networks."""
    tune_seconds: Annotated[float, Field(ge=0, le=86_400)] = 0
    validation: Literal["holdout", "kfold", "later", "districts"] = "holdout"
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
