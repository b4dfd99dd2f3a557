"""Which balancing strategy and learner find the severe crashes?"""

from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd

from core.analysis.intervals import apart
from core.errors import UnsupportedError, require_choice
from core.exhibits import charts
from core.exhibits.draw.charts import Trace
from core.exhibits.draw.palette import ACCENT, RISES, colour_of, symbol_of
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption, headed
from core.exhibits.why.performance import held_out
from core.language import figure, listing, number, say
from core.modelling.balancing import STRATEGIES
from core.modelling.comparison import Comparison
from core.modelling.learners import LEARNERS
from core.modelling.metrics import METRICS
from core.modelling.ranking import SELECTORS
from core.modelling.recipe import Recipe
from core.modelling.studies import at_most, resampled_before_split

SWEEPS = {"alpha": t"Weight exponent α", "ratio": t"Target size of rare levels", "keep": t"Number of fields"}
# The leakage panel makes a point and keeps no model, so minutes on a whole country would add nothing.
MOST_FOR_LEAKAGE = 120_000
_TABLE_METRICS = ("g_mean", "macro_f1", "auc_severe", "severe_recall", "false_alarms")


def comparison_grid(sources: Sources, metric: str = "g_mean") -> Exhibit:
    """One score of every arm."""
    comparison = sources.comparison
    table, (label, meaning) = comparison.scores(metric), METRICS[metric]
    variants, learners = pd.Index(table["variant"].unique()), list(table["learner"].unique())
    baseline = comparison.finished[0][1].scores.baseline().get(metric)
    rule = None if baseline is None or np.isnan(baseline) else baseline
    if len(learners) <= 4:
        table["tip"] = [t"{row.learner}, {row.variant}: {row.value:.3f}" for row in table.itertuples()]
        panels = {
            name: [charts.dots(own, "value", variants.get_indexer(own["variant"]), tips=own["tip"])]
            for name, own in table.groupby("learner", sort=False)
        }
        x, y = charts.axis(label, showgrid=True), charts.listed(variants, showgrid=True)
        drawn = charts.panels(panels, x, y, charts.rows_height(len(variants), 34), rule=rule)
    else:
        table["text"] = [
            f"{number(r.value, '.3f')}\n±{number((r.high - r.low) / 2, '.3f')}" for r in table.itertuples()
        ]
        cells = table.set_index(["learner", "variant"])
        values, texts = (
            cells[name].unstack().reindex(index=learners, columns=variants) for name in ("value", "text")
        )
        drawn = charts.grid(values, unit=label, texts=texts.fillna("").to_numpy())
        drawn["layout"]["height"] += 14 * len(learners)
    recipe, outcome = comparison.best()
    best = table[[each == recipe for each in table["recipe"]]].iloc[0]
    title = (
        t"{best.learner} with “{best.variant}” is recommended: {label:lower} "
        t"{best.value:.3f} on the test records"
    )
    title = title if outcome.scores.skilled else t"No combination can be told from chance on these records"
    guess = None if rule is None else t"Always guessing the commonest level scores {rule:.2f}."
    notes = meaning, t"Intervals are 95%.", guess
    return Exhibit(
        title, _table(comparison), _caption(sources), drawn, *notes, findings=[comparison.recommendation()]
    )


def comparison_table(sources: Sources) -> Exhibit:
    """The main scores of every arm."""
    comparison, first = sources.comparison, sources.comparison.finished[0][1]
    inexact = [LEARNERS[name] for name in comparison.plan.learners if name in ("svm", "knn")]
    sizes, levels = _by_level(first.before), " / ".join(first.scale.names)
    notes = [t"Before balancing there were {sizes} training records ({levels})."]
    notes += [t"{learner.label}: {learner.summary}" for learner in inexact]
    return Exhibit(
        t"Every combination, on the same test records", _table(comparison), _caption(sources), None, *notes
    )


def sweep(sources: Sources, setting: str, metric: str = "g_mean") -> Exhibit:
    """One score against a setting that the comparison varied."""
    require_choice(t"sweep", setting, SWEEPS)
    table, label, what, traces = sources.comparison.scores(metric), METRICS[metric][0], SWEEPS[setting], []
    recipes = table.pop("recipe")
    swept = [
        bool(r.selector) if setting == "keep" else STRATEGIES[r.balance].setting == setting for r in recipes
    ]
    parts = ([LEARNERS[r.learner], STRATEGIES[r.balance], SELECTORS.get(r.selector)] for r in recipes)
    names = [" · ".join(say(part.label) for part in each if part) for each in parts]
    table = table.assign(x=[getattr(r, setting) for r in recipes], line=names)[swept].sort_values("x")
    if table["x"].nunique() < 2:
        raise UnsupportedError(t"This comparison does not vary the {what:lower}.")
    for at, (name, own) in enumerate(table.groupby("line")):
        traces.append(charts.band(own["x"], own["low"], own["high"], colour_of("", at)))
        traces.append(charts.line(own["x"], own["value"], name=name, series=at, mode="lines+markers"))
    top, bottom = table.loc[table["value"].idxmax()], table.loc[table["value"].idxmin()]
    title = t"{label} is highest with the {what:lower} at {top.x:g}"
    title = (
        title
        if top.x != bottom.x and apart(top, bottom)
        else t"{label} does not clearly vary with the {what:lower}"
    )
    rows = headed(table, line=t"Combination", x=what, value=label, **INTERVAL)
    drawn = charts.chart(traces, charts.axis(what), charts.axis(label), 360 + 5 * len(traces))
    return Exhibit(title, rows, _caption(sources), drawn)


def training_time(sources: Sources) -> Exhibit:
    """Each arm's G-mean against its seconds."""
    table, traces = sources.comparison.scores("g_mean"), []
    for at, (name, own) in enumerate(table.groupby("learner", sort=False)):
        mark: Trace = {"color": colour_of("", at), "symbol": symbol_of(at), "size": 10}
        traces.append(charts.points(own["seconds"], own["value"], name=name, tips=own["variant"], **mark))
    rows = headed(table, learner=t"Learner", variant=t"Balancing", seconds=t"Seconds", value=t"Balanced score")
    least, most = table["seconds"].min(), table["seconds"].max()
    drawn = charts.chart(
        traces, charts.axis(t"Seconds to balance and train", rangemode="tozero"), charts.axis(t"Balanced score")
    )
    title = t"Training took from {least:.1f} to {most:.1f} seconds for each combination"
    title = title if most - least > 0.1 else t"No combination took over {most + 0.05:.1f} seconds to train"
    return Exhibit(title, rows, _caption(sources), drawn)


def leakage(sources: Sources, learner: str = "knn", balance: str = "smote-enn") -> Exhibit:
    """What resampling before the split would claim, beside the honest scores."""
    dataset, sample = sources.dataset, at_most(sources.dataset, MOST_FOR_LEAKAGE)
    recipe = Recipe(learner=learner, balance=balance, settings={"neighbours": 1} if learner == "knn" else {})
    table = pd.DataFrame(resampled_before_split(sample, recipe), dtype=float).loc[
        ["macro_f1", "g_mean", "auc_severe"]
    ]
    table = table.rename(index=lambda name: say(METRICS[name][0]))
    names = {"claimed": t"Resampled before the split (wrong)", "honest": t"Split first (right)"}
    traces = [
        charts.bars(table[key], colour, name=names[key], **charts.labelled(table[key], ".2f", "outside"))
        for key, colour in zip(names, (RISES, ACCENT), strict=True)
    ]
    traces[0]["marker"]["pattern"] = {"shape": "/", "solidity": 0.6}
    claimed, honest = table.iloc[0]
    title = (
        t"Resampling before the split would claim a score of {claimed:.2f} for "
        t"“{table.index[0]}”; split first, it is {honest:.2f}"
    )
    note = (
        t"Resampled first, the test set holds near-copies of training records. The claimed figure is never "
        t"stored as a model's score."
    )
    n = t"{len(sample)} drawn at random from {dataset.size}" if len(sample) < len(dataset) else None
    method = listing([say(LEARNERS[learner].label), say(STRATEGIES[balance].label)])
    drawn = charts.chart(traces, charts.axis(range=[0, 1.1]), charts.listed(table.index), 300)
    return Exhibit(title, headed(table, t"Score", **names), caption(dataset, n, method), drawn, note)


def _table(comparison: Comparison) -> pd.DataFrame:
    rows = []
    for arm in comparison.arms:
        row: dict[Template, Any] = {
            t"Learner": say(LEARNERS[arm.recipe.learner].label),
            t"Balancing": comparison.plan.variant(arm.recipe),
        }
        if outcome := arm.outcome:
            low, high = outcome.scores.interval("g_mean")
            row |= {METRICS[name][0]: outcome.scores.metrics[name] for name in _TABLE_METRICS}
            row |= {
                t"Balanced score, 95%": say(t"{low:.3f} to {high:.3f}"),
                t"Trained on": _by_level(outcome.after),
            }
        row |= {t"Could not run": arm.reason} if arm.reason else {}
        rows.append({say(heading): cell for heading, cell in row.items()})
    return pd.DataFrame(rows).round(3)


def _by_level(counts: tuple[int, ...]) -> str:
    return " / ".join(map(figure, counts))


def _caption(sources: Sources) -> str:
    comparison = sources.comparison
    return held_out(sources, comparison, *comparison.finished[0], t"One split for all combinations")
