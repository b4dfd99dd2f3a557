"""How good is one model, or one arm of a comparison?"""

from string.templatelib import Template

import numpy as np
import pandas as pd

from core.analysis.intervals import FEWEST_STABLE
from core.errors import require_choice
from core.exhibits import charts
from core.exhibits.draw.palette import severity_colours
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption_of, headed, model_caption
from core.explain.scoring import evaluate
from core.language import Text, counted, figure, listing, lower_first, number, say
from core.modelling.balancing import STRATEGIES
from core.modelling.comparison import Comparison
from core.modelling.learners import LEARNERS
from core.modelling.metrics import METRICS, Scores
from core.modelling.model import Card, Outcome
from core.modelling.ranking import SELECTORS
from core.modelling.recipe import TARGETS, VALIDATIONS, Recipe
from core.records.dataset import Dataset
from core.records.ids import SEVERE


def held_out(sources: Sources, trained: Card | Comparison, recipe: Recipe, outcome: Outcome, what: Text) -> str:
    """The caption of scores from training, which says if the dataset is no longer what they were made on."""
    records, how, now = (
        counted(outcome.scores.records, recipe.unit),
        VALIDATIONS[recipe.validation],
        sources.dataset,
    )
    scale = None if recipe.target == SEVERE else outcome.scale
    outdated = trained.source == now.stored_source and trained.digest != now.about.digest
    since = t"The dataset has changed since" if outdated else None
    chosen = recipe.selection.describe(sources.model.glossary if isinstance(trained, Card) else now.glossary)
    return caption_of(
        _source(trained, now), chosen, t"{records} kept for testing ({how:lower})", scale, what, since
    )


def _source(trained: Card | Comparison, dataset: Dataset) -> str:
    return dataset.source if trained.source == dataset.stored_source else trained.source


def _scored(sources: Sources, arm: str | None, here: bool) -> tuple[Outcome, Scores, str]:
    """A comparison's arm, the model's own held-out scores, or (`here`) its scores on the selected dataset."""
    dataset = sources.dataset
    if arm is not None:
        plan, arms = sources.comparison.plan, sources.comparison.by_id()
        require_choice(t"combination", arm, arms)
        recipe, outcome = arms[arm]
        captioned = held_out(sources, sources.comparison, recipe, outcome, plan.label(recipe))
        return outcome, outcome.scores, captioned
    model, about = sources.model, sources.model.card
    if not here:
        name = t"Model: {model.description}"
        captioned = held_out(sources, about, about.recipe, about.outcome, name)
        return about.outcome, about.outcome.scores, captioned
    found = dataset.remember(("scores", model), lambda: evaluate(model, dataset))
    records = counted(found.records, about.recipe.unit)
    n = t"{records} that may include training records"
    n = n if model.trained_on is None else t"{records} not used in training"
    return about.outcome, found, model_caption(model, dataset, n)


def scores(sources: Sources, arm: str | None = None, here: bool = False) -> Exhibit:
    """Every score with its interval, beside always guessing the commonest level."""
    outcome, found, captioned = _scored(sources, arm, here)
    values, baseline = found.metrics, found.baseline()
    rows = [
        (say(label), values[name], *found.interval(name), baseline.get(name), say(meaning))
        for name, (label, meaning) in METRICS.items()
    ]
    if found.within_districts:
        meaning = t"The same among records of one district: what is left once local recording is set aside."
        rows.insert(
            list(METRICS).index("auc_severe") + 1,
            (say(t"Ranking skill within districts"), *found.within_districts, 0.5, say(meaning)),
        )
    columns = t"Score", t"Value", *INTERVAL.values(), t"Always the commonest", t"Meaning"
    recall, alarms = values["severe_recall"] or 0, values["false_alarms"] or 0
    word = outcome.scale.word
    title = t"The model finds {recall:.0%} of {word} cases, with false alarms on {alarms:.0%} of the rest"
    title = title if found.skilled else t"The model cannot be told from chance: {_area(found)}"
    table = pd.DataFrame(rows, columns=list(map(say, columns))).astype({say(columns[1]): float}).round(3)
    return Exhibit(
        title,
        table,
        captioned,
        findings=[t"It ranks {word} cases with a {_area(found)}, where 0.5 is guessing."] * found.skilled,
    )


def _area(found: Scores) -> Template:
    area, (within, *_) = found.metrics["auc_severe"], found.within_districts or (None,)
    return (
        t"ranking skill of {area:.2f}, or {within:.2f} within districts"
        if within
        else t"ranking skill of {area:.2f}"
    )


def per_level(sources: Sources, arm: str | None = None, here: bool = False) -> Exhibit:
    """Recall, precision and F1 of each level."""
    outcome, found, captioned = _scored(sources, arm, here)
    table = found.per_level(outcome.scale.names).assign(before=outcome.before, after=outcome.after)
    shown, colours = (
        {"recall": t"Found", "precision": t"Calls right", "f1": t"Both together"},
        severity_colours(len(table)),
    )
    panels = {
        say(label): [charts.bars(table[name], colours, **charts.labelled(table[name], ".2f"))]
        for name, label in shown.items()
    }
    x, y = charts.axis(range=[0, 1], tickvals=[0, 0.5, 1]), charts.listed(table["level"])
    worst = table.dropna(subset="recall").iloc[-1]
    part = (
        t"{worst.recall:.0%} of"
        if worst.records >= FEWEST_STABLE
        else t"{worst.recall * worst.records:.0f} of {worst.records}"
    )
    title = t"{part} “{worst.level}” cases are given their own level"
    note = (
        t"Of each level, the share that is found, and the share of the model's calls that are right. "
        t"The table gives training counts before and after balancing."
    )
    sizes = {"before": t"Before balancing", "after": t"After balancing"}
    rows = headed(table, level=t"Level", records=t"Test records", **shown, **sizes)
    return Exhibit(
        title, rows, captioned, charts.panels(panels, x, y, charts.rows_height(len(table), 58) - 20), note
    )


def confusion(sources: Sources, arm: str | None = None, here: bool = False) -> Exhibit:
    """Real levels against predicted ones."""
    outcome, found, captioned = _scored(sources, arm, here)
    table = pd.DataFrame(found.confusion, outcome.scale.names, outcome.scale.names)
    share, right = table.div(table.sum(axis=1), axis=0).fillna(0), np.trace(table) / found.records
    texts = (share.map(lambda each: number(each, ".0%")) + "\n" + table.map(figure)).to_numpy()
    drawn = charts.grid(
        100 * share, unit=t"% of the real level", texts=texts, x=t"Predicted", y=t"Real", zmin=0, zmax=100
    )
    rows = headed(table.rename(columns=lambda level: say(t"Predicted {level}")), t"Real level")
    guess = table.sum(axis=1).max() / found.records
    title = t"{right:.0%} of cases are given their right level; always naming the commonest gives {guess:.0%}"
    return Exhibit(title, rows, captioned, drawn, t"Each row adds up to 100%.")


def curve(sources: Sources, kind: str = "roc", arm: str | None = None, here: bool = False) -> Exhibit:
    """The ROC, precision-recall or calibration curve."""
    require_choice(t"curve", kind, ("roc", "precision-recall", "calibration"))
    _, found, captioned = _scored(sources, arm, here)
    points = 100 * found.curve()
    error = 100 * (found.metrics["calibration_error"] or 0)
    if kind == "roc":
        points = pd.concat([points.head(1) * 0, points])
        table = headed(points, false_alarms=t"False alarms (%)", found=t"Severe found (%)")
        title, guide = (
            t"Severe cases found against false alarms: {_area(found)}",
            charts.guide([0, 100], [0, 100], t"Guessing"),
        )
    elif kind == "precision-recall":
        table = headed(points, found=t"Severe found (%)", precision=t"Calls right (%)")
        average, base = found.average_precision(), points["precision"].iloc[-1] / 100
        title = t"On average {average:.0%} of severe calls are right, against {base:.0%} by guessing"
        guide = charts.guide([0, 100], [100 * base] * 2, t"Guessing")
    else:
        bins = 100 * pd.DataFrame(found.calibration, columns=["stated", "real", "records"])
        table = headed(bins, stated=t"Predicted severe (%)", real=t"Really severe (%)")
        title, ends = t"Probabilities are off by {error:.1f} points on average", [0, table.to_numpy().max()]
        guide = charts.guide(ends, ends, t"Perfect")
    x, y = table.columns
    line = charts.line(
        table[x], table[y], name=t"Model", mode="lines+markers" if kind == "calibration" else "lines"
    )
    drawn = charts.chart(
        [line, guide], charts.axis(x, rangemode="tozero"), charts.axis(y, rangemode="tozero"), 330
    )
    return Exhibit(title, table, captioned, drawn)


def card(sources: Sources) -> Exhibit:
    """What a model was trained on, and how."""
    model, about, glossary = sources.model, sources.model.card, sources.model.glossary
    recipe, outcome = about.recipe, about.outcome
    learner, strategy, target = LEARNERS[recipe.learner], STRATEGIES[recipe.balance], TARGETS[recipe.target]
    summary = learner.summary if recipe.ordered or recipe.learner != "xgboost" else t"Levels unordered."
    steering = {"alpha": t" Alpha {recipe.alpha:g}.", "ratio": t" Ratio {recipe.ratio:g}."}.get(
        strategy.setting or "", ""
    )
    before, after = (list(map(figure, each)) for each in (outcome.before, outcome.after))
    settings = [f"{name} {number(value, '.3g')}" for name, value in model.parts[0].layout.settings.items()]
    shown = (
        t"{METRICS[name][0]} {outcome.scores.metrics[name]:.3f}"
        for name in ("auc_severe", "g_mean", "macro_f1")
    )
    lines: dict[Template, Text | None] = {
        t"Data": _source(about, sources.dataset),
        t"Selection": recipe.selection.describe(glossary),
        t"Predicts": t"{target} ({outcome.scale.names:and}), for each {recipe.unit:one}",
        t"Separate models": recipe.split_by
        and listing(glossary.value(recipe.split_by, part.layout.group) for part in model.parts),
        t"Learner": t"{learner.label}. {summary}",
        t"Settings": listing(settings) if settings else None,
        t"Focal loss": t"Yes" if recipe.focal else None,
        t"Balancing": t"{strategy.label}. {strategy.summary}{steering}",
        t"Training records": t"{before:and} by level; after balancing {after:and}",
        t"Feature selection": recipe.selector and t"{SELECTORS[recipe.selector].label}, top {recipe.keep}",
        t"Fields": listing((lower_first(glossary.label(field)) for field in model.fields), most=60),
        t"After-the-fact fields": None if recipe.after_the_fact else t"Left out",
        t"Validation": t"{VALIDATIONS[recipe.validation]} kept for testing, seed {str(recipe.seed)}",
        t"Scores": listing(map(say, shown)),
        t"Trained": t"{about.trained:dd MMMM y, HH:mm} UTC, in {outcome.seconds:.1f} s",
        t"Versions": listing(map(" ".join, about.versions.items())),
    }
    rows = pd.DataFrame(
        [(say(item), say(text)) for item, text in lines.items() if text], columns=[say(t"Item"), say(t"Detail")]
    )
    return Exhibit(t"Model card: {model.name}", rows, _scored(sources, None, False)[2])
