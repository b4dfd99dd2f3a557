"""What weighs most on severity, in each of two groups of held-out records."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core.analysis.groups import Groups
from core.analysis.intervals import Z
from core.errors import UnsupportedError
from core.explain.shapley import Attribution
from core.language import say
from core.records.dataset import Dataset, Glossary
from core.records.ids import NO, RURAL, URBAN, YES
from core.text import slug

GROUP = 3
"""The fewest records behind anything shown, so that no chart in a report gives away one crash."""
CLOSE = 0.1
"""Weights within this share of each other change places from one training to the next."""
_DOTS, _MANY_VALUES, _BANDS, _COLOURS = 150, 24, 12, 3


@dataclass(frozen=True)
class Explanation:
    """SHAP values of some records. Fields and groups are by id unless a method says otherwise."""

    attribution: Attribution
    records: Dataset
    glossary: Glossary
    groups: Groups
    factors: list[str]
    """The fields to rank: all but the place and those that define the groups."""
    places: list[str]
    available: int

    def on(self, group: str) -> pd.DataFrame:
        return self.attribution.values[self.groups.rows(group)]

    def weights(self) -> pd.DataFrame:
        """Mean |SHAP| of each factor in each group, largest first."""
        table = pd.DataFrame({group: self.on(group)[self.factors].abs().mean() for group in self.groups})
        return table.loc[table.mean(axis=1).sort_values(ascending=False, kind="stable").index]

    def leaders(self, group: str) -> list[str]:
        """The factor that weighs most in a group, with any that is too close to it."""
        sizes = self.on(group)[self.factors].abs()
        gaps = sizes.rsub(sizes[top := sizes.mean().idxmax()], axis=0)
        close = gaps.mean() <= CLOSE * sizes[top].mean() + Z * gaps.sem().fillna(0)
        return list(sizes.mean()[close].sort_values(ascending=False).index)

    def importance(self) -> pd.DataFrame:
        """The same under labels."""
        return self.weights().rename(index=self.glossary.label, columns=self.groups.labels)

    def place_weights(self) -> pd.Series:
        return pd.Series({group: self.on(group)[self.places].sum(axis=1).abs().mean() for group in self.groups})

    def summary(self) -> dict[str, Any]:
        """What `roadlens explain` prints."""
        fields, keys = self.records.fields, {group: self.groups.labels[group].lower() for group in self.groups}
        lists: dict[str, Any] = {URBAN: [], RURAL: []} | {key: [] for key in keys.values()}
        for group, weights in self.weights().items():
            for field, value in weights.sort_values(ascending=False, kind="stable").items():
                label = self.glossary.label(field)
                name = fields[field].name(self.glossary) if field in fields else label
                lists[keys[group]].append({"feature": name, "label": label, "importance": value})
        counts = self.groups.values.value_counts().rename(keys).to_dict()
        place = self.place_weights().rename(keys).to_dict() if self.places else None
        method = {"unit": self.attribution.unit, "exact": self.attribution.exact}
        return lists | method | {"rows": counts, "place": place}

    def swarm(self, group: str, field: str) -> pd.DataFrame:
        """Sets of like records: mean `shap`, a `value`, and how `high` that is from 0 to 1, if ordered."""
        cells = self.records[field] if field in self.records else pd.Series(np.nan, range(len(self.records)))
        if cells.dtype != "category":
            high = cells.rank(pct=True)
        else:
            answers = {value: slug(value) for value in cells.cat.categories}
            order = {NO: 0.0, YES: 1.0} if {*answers.values()} <= {NO, YES} else {}
            high = cells.astype(object).map(answers).map(order)
        shap = self.attribution.values[field].to_numpy()
        columns = {"shap": shap, "high": high.astype(float), "value": cells.astype(object)}
        table = pd.DataFrame(columns)[self.groups.rows(group)].sort_values("shap")
        sets = table.groupby(np.arange(len(table)) * max(min(_DOTS, len(table) // GROUP), 1) // len(table))
        return sets[["shap", "high"]].mean().assign(value=sets["value"].first(skipna=False))

    def dependence(self, field: str, colour: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each record's `shap` for a field, and its mean with an interval by group, band and colour.

        A colour is the label of one of another field's commonest values, or of the rest.
        """
        number, cells = self.records.fields[field].number, self.records[field]
        bands = (
            pd.qcut(cells.to_numpy(float), _BANDS, duplicates="drop") if self.is_banded(field) else cells.array
        )
        points = pd.DataFrame(
            {"group": self.groups.values, "band": bands, "x": cells.astype(float) if number else np.nan}
        )
        points = points.assign(shap=self.attribution.values[field].to_numpy(), colour="")
        if colour:
            values = pd.Series(self.records.banded(colour)).astype(object)
            common = values.isin(values.value_counts().index[:_COLOURS])
            points["colour"] = values.where(common, say(t"Other or not recorded"))
        means = points.groupby(["group", "band", *["colour"] * (not number)], observed=True)["shap"].agg(
            ["mean", "sem", "size"]
        )
        means = means.join(points.groupby(["group", "band"], observed=True)["x"].mean())
        means = means[means["size"] >= GROUP].reset_index()
        if means.empty:
            label = self.glossary.label(field)
            raise UnsupportedError(t"Too few of the explained records have a value for “{label}”.")
        return points, means.assign(low=means["mean"] - Z * means["sem"], high=means["mean"] + Z * means["sem"])

    def is_banded(self, field: str) -> bool:
        return self.records.fields[field].number and self.records[field].nunique() > _MANY_VALUES
