"""The one function that turns a Recipe into a Model. Nothing that learns is given a test record."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np

from core.errors import UnsupportedError, require_choice
from core.language import counted, say
from core.modelling import choosing, metrics
from core.modelling.balancing import STRATEGIES, Pool, balance
from core.modelling.calibration import fit_calibrator
from core.modelling.encoding import Batch, fit_encoder
from core.modelling.learners import LEARNERS
from core.modelling.model import Card, Layout, Model, Outcome, Part, library_versions, predict, task_for
from core.modelling.problem import FEWEST_RECORDS, Fold, Problem, pose
from core.modelling.ranking import SELECTORS, rank
from core.modelling.recipe import Recipe
from core.modelling.tuning import tune
from core.records.dataset import Dataset
from core.records.ids import CRASH_KEY

type Progress = Callable[[float, str], None]

# What each step adds to the settings that the steps before it depend on.
_STEPS = {
    "pose": {"selection", "unit", "target", "split_by", "after_the_fact", "leave_out", "validation", "seed"},
    "encode": {"most_missing"},
    "rank": {"selector"},
    "select": {"keep"},
    "balance": {"balance", "alpha", "ratio"},
    "fit": {"learner", "settings", "ordered", "focal", "tune_seconds"},
}


@dataclass(frozen=True)
class Fitted:
    part: Part
    trial: Part
    """The part before it learned from the records kept back, so that they can still judge it."""
    seconds: float
    """That balancing and learning took."""


@dataclass
class Shared:
    """The latest result of each step, so that the arms of a comparison do their common work once."""

    latest: dict[str, tuple[str, dict[Hashable, Any]]] = field(default_factory=dict)

    def step[T](self, name: str, recipe: Recipe, where: Hashable, compute: Callable[[], T]) -> T:
        steps = list(_STEPS)[: list(_STEPS).index(name) + 1]
        # `threshold` differs from `none` only in how a level is picked afterwards.
        plain = recipe.but(balance="none") if recipe.balance == "threshold" else recipe
        key = plain.model_dump_json(include=set().union(*(_STEPS[step] for step in steps)))
        if self.latest.get(name, ("",))[0] != key:
            self.latest[name] = key, {}
        results = self.latest[name][1]
        if where not in results:
            results[where] = compute()
        return results[where]


def check_recipe(recipe: Recipe) -> None:
    """Refuse a name that is in none of the tables."""
    require_choice(t"learner", recipe.learner, LEARNERS)
    require_choice(t"balancing strategy", recipe.balance, STRATEGIES)
    if recipe.selector:
        require_choice(t"feature selector", recipe.selector, SELECTORS)
    for name in recipe.settings:
        require_choice(t"setting", name, LEARNERS[recipe.learner].space)


def train(
    dataset: Dataset,
    recipe: Recipe | None = None,
    *,
    name: str = "model",
    shared: Shared | None = None,
    progress: Progress = lambda share, text: None,
) -> Model:
    """A model and its held-out scores, from 0 to 1. With k folds, they pool all and it is the first's.

    >>> model = core.train(core.sample(), core.Recipe(learner="bayes", target="severe"))
    >>> model.card.outcome.scores.metrics["auc_severe"] > 0.75
    True
    """
    recipe, shared = recipe or Recipe(selection=dataset.selection), shared or Shared()
    check_recipe(recipe)
    problem = shared.step("pose", recipe, None, lambda: pose(dataset, recipe))
    records, y, size = problem.records, problem.y, len(problem.scale.levels)
    frame = records.frame([each.id for each in problem.fields] + ([recipe.split_by] if recipe.split_by else []))
    fitted, tested = [], []
    for at, fold in enumerate(problem.folds):
        so_many = counted(len(fold.fit) + len(fold.check), records.unit)
        progress((at + 0.2) / len(problem.folds), say(t"Training on {so_many}"))
        groups = _groups(problem, fold, recipe)
        budget = recipe.tune_seconds / len(problem.folds) / len(groups)
        fitted.append([_fit(problem, rows, recipe, shared, (at, key), budget) for key, rows in groups.items()])
        tested.append(predict([each.part for each in fitted[-1]], recipe, size, frame.take(fold.test)))

    parts, first = [each.part for each in fitted[0]], problem.folds[0]
    checked = predict([each.trial for each in fitted[0]], recipe, size, frame.take(first.check))[1]
    test = np.concatenate([fold.test for fold in problem.folds])
    probabilities, predicted = (np.concatenate(each) for each in zip(*tested, strict=True))
    levels = np.concatenate([part.layout.levels for part in parts])
    before = np.bincount(levels, np.concatenate([part.layout.before for part in parts]), size)
    after = np.bincount(levels, np.concatenate([part.layout.after for part in parts]), size)
    outcome = Outcome(
        scale=problem.scale,
        scores=metrics.score(y[test], predicted, probabilities, problem.scale.severe_from, records.where(test)),
        check_g_mean=choosing.merit(y[first.check], checked, before, problem.scale.severe_from),
        before=tuple(map(int, before)),
        after=tuple(map(int, after)),
        seconds=sum(each.seconds for fold in fitted for each in fold),
    )
    used = {recipe.split_by, *(*part.layout.encoder.fields for part in parts)}
    card = Card(
        dataset=dataset.name,
        digest=dataset.about.digest,
        source=dataset.stored_source,
        profile=dataset.about.profile,
        recipe=recipe.but(selection=records.selection),
        fields=tuple(each for each in records.about.fields if each.id in used),
        outcome=outcome,
        trained=datetime.now(UTC).replace(microsecond=0),
        versions=library_versions(),
    )
    return Model(name, card, parts, training_crashes(problem))


def training_crashes(problem: Problem) -> np.ndarray:
    """The hashes of the crashes that a model sees, sorted."""
    fold = problem.folds[0]
    return np.sort(problem.records[CRASH_KEY].iloc[np.append(fold.fit, fold.check)].unique())


def _groups(problem: Problem, fold: Fold, recipe: Recipe) -> dict[str | None, Fold]:
    """The training records of each part."""
    if recipe.split_by is None:
        return {None: fold}
    label = problem.records.label(recipe.split_by)
    if problem.records.fields[recipe.split_by].number:
        raise UnsupportedError(t"“{label}” is a number. Separate models need a field of categories.")
    values, severe = problem.records[recipe.split_by].array, problem.y >= problem.scale.severe_from
    groups: dict[str | None, Fold] = {}
    for code, group in enumerate(values.categories):
        fit, check = (rows[values.codes[rows] == code] for rows in (fold.fit, fold.check))
        if len(fit) >= FEWEST_RECORDS and len(check) and 0 < severe[fit].sum() < len(fit):
            groups[group] = Fold(fit, check, fold.test[:0])
    if len(groups) < 2:
        raise UnsupportedError(t"Fewer than two values of “{label}” have enough records for a model each.")
    return groups


def encode(problem: Problem, fold: Fold, recipe: Recipe) -> tuple[Pool, Batch, tuple[int, ...]]:
    """The records to fit, those kept back, and the levels that occur; `y` counts among those levels."""
    levels = np.unique(problem.y[fold.fit])
    severe = problem.y[fold.fit] >= problem.scale.severe_from
    if severe.all() or not severe.any():
        raise UnsupportedError(
            t"The training records lie all on one side of “severe”. Choose another validation."
        )
    frame = problem.records.frame([each.id for each in problem.fields])
    fit = frame.take(fold.fit)
    fields = [each for each in problem.fields if fit[each.id].isna().mean() <= recipe.most_missing]
    if not fields:
        raise UnsupportedError(t"Every field is missing too often. Allow a larger missing share.")
    encoder = fit_encoder(fit, fields, severe)
    check = fold.check[np.isin(problem.y[fold.check], levels)]
    fitted, checked = (
        Batch(encoder.encode(cells), np.searchsorted(levels, problem.y[rows]))
        for cells, rows in ((fit, fold.fit), (frame.take(check), check))
    )
    return Pool(fitted, encoder, [problem.scale.names[at] for at in levels]), checked, tuple(levels.tolist())


def _fit(
    problem: Problem, fold: Fold, recipe: Recipe, shared: Shared, where: tuple[int, str | None], budget: float
) -> Fitted:
    whole, checked, levels = shared.step("encode", recipe, where, lambda: encode(problem, fold, recipe))

    def ranked() -> np.ndarray:
        every = np.arange(whole.batch.x.shape[1])
        return rank(recipe.selector, whole.batch, whole.encoder, recipe.seed) if recipe.selector else every

    def selected() -> tuple[Pool, Batch]:
        columns = np.sort(
            shared.step("rank", recipe, where, ranked)[: recipe.keep if recipe.selector else None]
        )
        fit, check = (Batch(each.x.take(columns, axis=1), each.y) for each in (whole.batch, checked))
        return Pool(fit, whole.encoder.only(columns), whole.levels), check

    pool, check = shared.step("select", recipe, where, selected)
    balanced, balancing = shared.step("balance", recipe, where, lambda: _timed(lambda: balance(pool, recipe)))

    def learned() -> tuple[Part, Part]:
        seen = np.bincount(balanced.y, balanced.weight)
        seen, real = seen / seen.sum(), pool.sizes / pool.sizes.sum()
        alike = Batch(check.x, check.y, (seen / real)[check.y])
        task = task_for(pool.encoder, levels, recipe, problem.scale)
        settings = tune(task, balanced, alike, budget) if budget else recipe.settings
        learner = LEARNERS[recipe.learner].make(
            task_for(pool.encoder, levels, recipe.but(settings=settings), problem.scale)
        )
        learner.fit(balanced, alike)
        layout = Layout(
            group=where[1],
            encoder=pool.encoder,
            calibrator=fit_calibrator(learner.probabilities(check.x), check.y, seen, real),
            levels=levels,
            before=pool.sizes.tolist(),
            after=tuple(np.bincount(balanced.y).tolist()),
            settings=settings,
        )
        # Real records added to balanced ones would undo the balancing.
        final = learner.refitted(balanced, check) if balanced is pool.batch else learner
        return Part(layout, final), Part(layout, learner)

    LEARNERS[recipe.learner].make(task_for(pool.encoder, levels, recipe, problem.scale)).prepare()
    (part, trial), learning = shared.step("fit", recipe, where, lambda: _timed(learned))
    return Fitted(part, trial, balancing + learning)


def _timed[T](compute: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return compute(), time.perf_counter() - start
