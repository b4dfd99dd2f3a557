"""Many recipes on one split, and which of them to use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd
lazy from dask import delayed
lazy from distributed import Client, as_completed
lazy from distributed.comm import get_address_host_port

from core.errors import InputError, UnsupportedError, require_choice
from core.language import say
from core.modelling.balancing import STRATEGIES
from core.modelling.choosing import choose
from core.modelling.learners import LEARNERS
from core.modelling.metrics import METRICS, percentiles
from core.modelling.model import Outcome
from core.modelling.problem import pose
from core.modelling.ranking import SELECTORS
from core.modelling.recipe import Recipe
from core.modelling.training import Shared, check_recipe, train
from core.records.dataset import Dataset
from core.spec import Spec

DEFAULT_LEARNERS = ("xgboost", "forest", "mlp", "dnn")
DEFAULT_STRATEGIES = ("none", "threshold", "weights", "undersample", "smote")


class Plan(Spec):
    """Every learner under every strategy, and under each value of any setting that is swept.

    >>> len(core.Plan(learners=["tree"], strategies=["weights"], alphas=[0.2, 0.5]).arms())
    3
    """

    recipe: Recipe = Recipe()
    learners: tuple[str, ...] = DEFAULT_LEARNERS
    strategies: tuple[str, ...] = DEFAULT_STRATEGIES
    alphas: tuple[float, ...] = ()
    ratios: tuple[float, ...] = ()
    selectors: tuple[str, ...] = ()
    keeps: tuple[int, ...] = (10, 20, 30)

    def arms(self) -> list[Recipe]:
        """In the order that lets each arm reuse most of the one before."""
        selections: list[dict[str, Any]] = [
            {"selector": s, "keep": k} for s in self.selectors for k in self.keeps
        ]
        plain = [name for name in ("none", "threshold") if name in (*self.strategies, "threshold")]
        arms = []
        for chosen in selections or [{}]:
            base = self.recipe.but(**chosen)
            arms += [base.but(learner=learner, balance=name) for learner in self.learners for name in plain]
            for name in (name for name in self.strategies if name not in plain):
                check_recipe(base.but(balance=name))
                setting = STRATEGIES[name].setting
                values = {"alpha": self.alphas, "ratio": self.ratios}.get(setting or "")
                for sweep in [{str(setting): value} for value in values] if values else [{}]:
                    arms += [base.but(learner=learner, balance=name, **sweep) for learner in self.learners]
        if not arms:
            raise InputError(t"Choose at least one learner.")
        for arm in arms:
            check_recipe(arm)
        return list({arm.model_dump_json(): arm for arm in arms}.values())

    def sweeps(self) -> list[str]:
        """The settings that take more than one value."""
        steered = {STRATEGIES[name].setting for name in self.strategies} | (
            {"keep"} if self.selectors else set()
        )
        values = {"alpha": self.alphas, "ratio": self.ratios, "keep": self.keeps}
        return [setting for setting, each in values.items() if len(each) > 1 and setting in steered]

    def variant(self, recipe: Recipe) -> str:
        """What tells an arm from the others with its learner."""
        words = {"alpha": t"α {recipe.alpha:g}", "ratio": t"to {recipe.ratio:.0%}"}
        if recipe.selector:
            selector = SELECTORS[recipe.selector].label
            words["keep"] = t"{selector} top {recipe.keep}"
        parts = [
            STRATEGIES[recipe.balance].label,
            *(words[each] for each in self._swept(recipe) if each in words),
        ]
        return ", ".join(map(say, parts))

    def _swept(self, recipe: Recipe) -> list[str]:
        setting = STRATEGIES[recipe.balance].setting or ""
        own = [setting] * bool({"alpha": self.alphas, "ratio": self.ratios}.get(setting))
        return own + ["selector", "keep"] * bool(self.selectors and recipe.selector)

    def arm_id(self, recipe: Recipe) -> str:
        """Such as `forest/weights/0.2`."""
        return "/".join(str(getattr(recipe, each)) for each in ("learner", "balance", *self._swept(recipe)))

    def label(self, recipe: Recipe) -> str:
        return f"{say(LEARNERS[recipe.learner].label)} · {self.variant(recipe)}"


class Arm(Spec):
    recipe: Recipe
    outcome: Outcome | None = None
    reason: str = ""
    """Why it could not run."""


@dataclass(frozen=True)
class Comparison:
    plan: Plan
    arms: list[Arm]
    source: str
    digest: str
    """Of the records that it saw."""

    @property
    def finished(self) -> list[tuple[Recipe, Outcome]]:
        found = [(arm.recipe, arm.outcome) for arm in self.arms if arm.outcome]
        if not found:
            raise UnsupportedError(t"Nothing in this comparison has finished yet.")
        return found

    def by_id(self) -> dict[str, tuple[Recipe, Outcome]]:
        return {self.plan.arm_id(recipe): (recipe, outcome) for recipe, outcome in self.finished}

    def scores(self, metric: str) -> pd.DataFrame:
        """Each arm's `recipe`, `learner` and `variant` labels, `seconds`, and a score with its interval."""
        require_choice(t"score", metric, METRICS)
        rows = []
        for recipe, outcome in self.finished:
            names, found = (say(LEARNERS[recipe.learner].label), self.plan.variant(recipe)), outcome.scores
            rows.append((recipe, *names, outcome.seconds, found.metrics[metric], *found.interval(metric)))
        table = pd.DataFrame(rows, columns=["recipe", "learner", "variant", "seconds", "value", "low", "high"])
        if table["value"].isna().all():
            label = METRICS[metric][0]
            raise UnsupportedError(t"No combination has a value for “{label}” on these records.")
        return table.astype({"value": float})

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "learner": arm.recipe.learner,
                "balance": arm.recipe.balance,
                "variant": self.plan.variant(arm.recipe),
                "status": "ok" if arm.outcome else "skipped",
                "reason": arm.reason,
                "metrics": arm.outcome and arm.outcome.scores.metrics,
                **(arm.outcome.model_dump(include={"before", "after", "seconds"}) if arm.outcome else {}),
            }
            for arm in self.arms
        ]

    def best(self) -> tuple[Recipe, Outcome]:
        """Chosen on training records kept back, so that its held-out score is not flattered by the choice."""
        return choose(self.finished)

    def recommendation(self) -> str:
        (recipe, outcome), (found, alarms, severe) = self.best(), _calls(self.best()[1])
        arm = self.plan.label(recipe)
        word = outcome.scale.word
        unit = "crash" if recipe.unit == "crash" else "casualty"
        others = [pair for pair in self.finished if pair[0] != recipe]
        if not outcome.scores.skilled:
            return say(t"The first choice, {arm}, cannot be told from chance, so none is recommended.")
        parts = [
            t"Use {arm}: it did best on the training records kept back for choosing."
            if all(outcome.check_g_mean >= theirs.check_g_mean for _, theirs in others)
            else t"Use {arm}: no other did clearly better on the training records kept back for choosing."
        ]
        finds = t"It finds {found} of the {severe} {word} {unit:many} kept for testing"
        if plain := [pair for pair in others if pair[0].balance == "none"]:
            other, against = max(
                plain, key=lambda pair: (pair[0].learner == recipe.learner, pair[1].check_g_mean)
            )
            gained, extra = (
                more_or_fewer(a - b) for a, b in zip((found, alarms), _calls(against), strict=False)
            )
            learner, real = LEARNERS[other.learner].label, differs(outcome, against, "severe_recall")
            parts.append(t"{finds}: {gained} than {learner} without balancing, at {extra} false alarms.")
            parts.append(t"That difference is beyond chance." if real else t"That difference is within chance.")
        else:
            parts.append(t"{finds}, with {alarms} false alarms.")
        if others:
            runner_up, theirs = max(others, key=lambda pair: pair[1].scores.metrics["g_mean"] or 0)
            second = self.plan.label(runner_up)
            verdicts = {
                1: t"Its balanced score is clearly better than that of the best of the rest, {second}.",
                0: t"Its balanced score cannot be told apart from that of the best of the rest, {second}.",
                -1: (
                    t"{second} did better on the test records, but choosing by those would flatter its score."
                ),
            }
            parts.append(verdicts[differs(outcome, theirs, "g_mean")])
        return " ".join(map(say, parts))


def _calls(outcome: Outcome) -> tuple[int, int, int]:
    """Severe records found, false alarms, and all severe records."""
    confusion, cut = np.array(outcome.scores.confusion), outcome.scale.severe_from
    return int(confusion[cut:, cut:].sum()), int(confusion[:cut, cut:].sum()), int(confusion[cut:].sum())


def more_or_fewer(gap: float) -> Template:
    """A change in a count, as in “12 fewer”."""
    size = round(abs(gap))
    return t"{size} more" if gap >= 0 else t"{size} fewer"


def differs(first: Outcome, second: Outcome, metric: str) -> int:
    """1 or -1 if the paired 95% interval of the difference lies above or below zero, else 0."""
    low, high = percentiles(
        np.array(first.scores.draws[metric], float) - np.array(second.scores.draws[metric], float)
    )
    return int(low > 0) - int(high < 0)


def compare(dataset: Dataset, plan: Plan | None = None, *, scheduler: str | None = None) -> Comparison:
    """Train every arm of a plan on one split. `scheduler` is a Dask cluster's address.

    >>> found = core.compare(core.sample(), core.Plan(learners=["bayes"], strategies=["none"]))
    >>> found.best()[0].balance
    'threshold'
    """
    plan = plan or Plan(recipe=Recipe(selection=dataset.selection))
    arms = dict(run_arms(dataset, dict(enumerate(plan.arms())), scheduler=scheduler))
    return Comparison(plan, [arms[at] for at in sorted(arms)], dataset.stored_source, dataset.about.digest)


def run_arms(
    dataset: Dataset, recipes: dict[int, Recipe], *, scheduler: str | None = None
) -> Iterator[tuple[int, Arm]]:
    """Each arm as it finishes, here or on a Dask cluster."""
    if recipes:
        # What is wrong for every arm is one message, not a table of them.
        pose(dataset, next(iter(recipes.values())))
    arms = list(recipes.items())
    return _on_cluster(dataset, arms, scheduler) if scheduler else _here(dataset, arms)


def _here(dataset: Dataset, recipes: Sequence[tuple[int, Recipe]]) -> Iterator[tuple[int, Arm]]:
    shared = Shared()
    for at, recipe in recipes:
        try:
            yield at, Arm(recipe=recipe, outcome=train(dataset, recipe, shared=shared).card.outcome)
        except UnsupportedError as error:
            yield at, Arm(recipe=recipe, reason=str(error))


def _batch(dataset: Dataset, recipes: Sequence[tuple[int, Recipe]]) -> list[tuple[int, Arm]]:
    return list(_here(dataset, recipes))


def _on_cluster(
    dataset: Dataset, recipes: Sequence[tuple[int, Recipe]], scheduler: str
) -> Iterator[tuple[int, Arm]]:
    try:
        # A client that fails on the address's form cannot be closed.
        get_address_host_port(scheduler)
        client = Client(scheduler, timeout=10, set_as_default=False)
    except ImportError as error:
        raise InputError(t"A cluster needs Dask. Install Roadlens with its `cluster` extra.") from error
    except (OSError, ValueError) as error:
        raise InputError(t"No Dask scheduler answers at “{scheduler}”. Give it as tcp://HOST:PORT.") from error
    with client:
        # In the task graph, not scattered: the scheduler can then give it to another worker if one dies.
        records = delayed(dataset.whole, name=f"dataset-{dataset.about.digest}", traverse=False)
        fits = groupby(recipes, lambda pair: pair[1].but(balance=pair[1].balance.replace("threshold", "none")))
        tasks = [delayed(_batch)(records, delayed(list(arms), traverse=False)) for _, arms in fits]
        for future in as_completed(client.compute(tasks), loop=client.loop):
            yield from future.result()
