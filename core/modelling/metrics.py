"""Scores on held-out records, with bootstrap draws that pair between arms."""

import numpy as np
import pandas as pd
lazy from scipy import sparse
lazy from scipy.special import pdtr

from core.errors import UnsupportedError
from core.records.dataset import Dataset
from core.records.ids import CRASH_KEY, DISTRICT
from core.spec import Spec

DRAWS = 200
# Scores are binned this finely for the bootstrap and the curves; the AUC itself is exact.
_STEPS = 200
_CALIBRATION_BINS = 10
_Z = 1.96

METRICS = {
    "g_mean": (t"Balanced score", t"High only if every level is often found; zero if one never is (G-mean)."),
    "macro_recall": (
        t"Average share found",
        t"The share of each level that is found, averaged over levels (macro recall).",
    ),
    "macro_f1": (
        t"Found and right",
        t"How often a level is both found and rightly named, averaged over levels (macro F1).",
    ),
    "auc_severe": (
        t"Ranking skill",
        t"The chance that a severe record is ranked above a lesser one: 0.5 is guessing (AUC).",
    ),
    "severe_recall": (t"Severe found", t"The share of severe records that are called severe (sensitivity)."),
    "false_alarms": (t"False alarms", t"The share of lesser records that are called severe (1 − specificity)."),
    "severe_precision": (t"Severe calls right", t"The share of those called severe that are (precision)."),
    "accuracy": (t"Accuracy", t"The share of all records given their right level (micro F1)."),
    "weighted_f1": (
        t"Found and right, by size",
        t"The same, with each level counted by its size (weighted F1).",
    ),
    "calibration_error": (
        t"Error in stated chances",
        t"The average gap between the stated and the real share of severe (calibration).",
    ),
}


class Scores(Spec):
    """Aggregates only: no record can be read back from them."""

    severe_from: int
    confusion: tuple[tuple[int, ...], ...]
    """Rows are the real levels, columns the predicted."""
    metrics: dict[str, float | None]
    draws: dict[str, tuple[float | None, ...]]
    ranked: tuple[tuple[int, int], ...]
    """Lesser and severe records in steps of rising predicted risk."""
    calibration: tuple[tuple[float, float, int], ...]
    """Mean predicted risk, real share and records in bins of equal size."""

    within_districts: tuple[float, float, float] | None = None
    """The AUC among records of one district, with its interval."""

    @property
    def skilled(self) -> bool:
        """Whether severe records are clearly ranked above lesser ones (Mann and Whitney's test)."""
        lesser, severe = map(int, np.sum(self.ranked, axis=0))
        chance = np.sqrt((lesser + severe + 1) / max(12 * lesser * severe, 1))
        return bool((self.metrics["auc_severe"] or 0) > 0.5 + _Z * chance)

    @property
    def records(self) -> int:
        return int(np.sum(self.confusion))

    def interval(self, metric: str) -> tuple[float, float]:
        return percentiles(np.array(self.draws[metric], float))

    def per_level(self, levels: list[str]) -> pd.DataFrame:
        recall, precision, f1 = _per_level(np.array(self.confusion, float))
        records = np.sum(self.confusion, axis=1)
        return pd.DataFrame(
            {"level": levels, "records": records, "recall": recall, "precision": precision, "f1": f1}
        )

    def curve(self) -> pd.DataFrame:
        """As the cut-off falls, the shares `found`, of `false_alarms` and of `precision`."""
        lesser, severe = np.cumsum(np.array([step for step in self.ranked if any(step)])[::-1], axis=0).T
        if not (severe[-1] and lesser[-1]):
            raise UnsupportedError(t"A curve needs both severe and lesser records. Widen the selection.")
        shares = {"found": severe / severe[-1], "false_alarms": lesser / lesser[-1]}
        return pd.DataFrame(shares | {"precision": severe / (severe + lesser)})

    def average_precision(self) -> float:
        curve = self.curve()
        return float(np.diff(curve["found"], prepend=0) @ curve["precision"])

    def baseline(self) -> dict[str, float]:
        """The scores of always guessing the commonest level."""
        sizes = np.sum(self.confusion, axis=1)
        guess = np.outer(sizes, np.arange(len(sizes)) == sizes.argmax()).astype(float)
        return {name: float(value) for name, value in _from_confusion(guess, self.severe_from).items()} | {
            "auc_severe": 0.5
        }


def percentiles(draws: np.ndarray) -> tuple[float, float]:
    """The 95% interval of bootstrap draws."""
    known = draws[~np.isnan(draws)]
    low, high = np.percentile(known, [2.5, 97.5]) if len(known) else (np.nan, np.nan)
    return float(low), float(high)


def smoothed_g_mean(y: np.ndarray, predicted: np.ndarray) -> float:
    """Half a record is added to each level, or missing the one fatal crash would tie every arm at zero."""
    sizes = np.bincount(y)
    recalls = (np.bincount(y, y == predicted) + 0.5) / (sizes + 1)
    return float(np.exp(np.log(recalls[sizes > 0]).mean()))


def auc(severe: np.ndarray, risk: np.ndarray) -> float:
    """The exact area under the ROC curve."""
    steps = np.unique(risk, return_inverse=True)[1]
    return float(_auc(np.bincount(steps * 2 + severe, minlength=2 * steps.max() + 2).reshape(-1, 2)))


def auc_within(severe: np.ndarray, risk: np.ndarray, district: np.ndarray) -> tuple[float, float, float] | None:
    """The AUC of pairs from one district, each severe record counting once, with DeLong's interval."""
    cases = pd.DataFrame({"severe": severe, "risk": risk, "district": district})[district >= 0]
    places, sides = cases.groupby("district"), cases.groupby(["district", "severe"])
    own, others = (each["risk"].transform("size") for each in (sides, places))
    others -= own
    below = ((places["risk"].rank() - sides["risk"].rank()) / others)[others > 0]
    if cases["district"][below.index].nunique() < 2:
        return None
    grave, weights = cases["severe"][below.index], (others / own)[below.index]
    area = float(below[grave].mean())
    variance = ((below[grave] - area) ** 2).sum() + ((weights * (1 - below - area))[~grave] ** 2).sum()
    margin = _Z * float(np.sqrt(variance)) / grave.sum()
    return area, max(area - margin, 0), min(area + margin, 1)


def score(
    y: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray,
    severe_from: int,
    records: Dataset | None = None,
) -> Scores:
    """The bootstrap redraws the records' crashes, alike for every arm. Without them each row is a crash."""
    size, severe = probabilities.shape[1], y >= severe_from
    risk = probabilities[:, severe_from:].sum(axis=1)
    place = np.searchsorted(np.sort(risk), risk) / len(risk)
    bins = (place * _CALIBRATION_BINS).astype(int)
    tallies = [
        (y * size + predicted, size**2, 1.0),
        ((place * _STEPS).astype(int) * 2 + severe, 2 * _STEPS, 1.0),
        (bins, _CALIBRATION_BINS, risk - severe),
    ]
    confusion, ranked, gaps = _redraw(
        tallies, np.arange(len(y)) if records is None else pd.factorize(records[CRASH_KEY])[0]
    )
    confusion, ranked = confusion.reshape(-1, size, size), ranked.reshape(-1, _STEPS, 2)
    with np.errstate(invalid="ignore"):
        values = _from_confusion(confusion, severe_from) | {
            "auc_severe": _auc(ranked),
            "calibration_error": abs(gaps).sum(axis=1) / confusion.sum(axis=(1, 2)),
        }
    values["auc_severe"][0] = auc(severe, risk)
    # Redrawing adds noise, and noise only ever adds to a gap, so its draws are moved back about the figure.
    gap = values["calibration_error"]
    gap[1:] = (gap[1:] - np.nanmedian(gap[1:]) + gap[0]).clip(0)
    stored = {
        name: [None if np.isnan(each) else round(each, 6) for each in values[name].tolist()] for name in METRICS
    }
    cases = pd.DataFrame({"risk": risk, "severe": severe, "n": 1})
    by_bin = cases.groupby(bins).agg({"risk": "mean", "severe": "mean", "n": "sum"})
    return Scores(
        severe_from=severe_from,
        confusion=confusion[0].round().astype(int).tolist(),
        metrics={name: each[0] for name, each in stored.items()},
        draws={name: tuple(each[1:]) for name, each in stored.items()},
        ranked=ranked[0].round().astype(int).tolist(),
        calibration=tuple(by_bin.itertuples(index=False, name=None)),
        within_districts=auc_within(severe, risk, records[DISTRICT].array.codes)
        if records is not None and DISTRICT in records
        else None,
    )


def _redraw(tallies: list[tuple[np.ndarray, int, np.ndarray | float]], crash: np.ndarray) -> list[np.ndarray]:
    """Sums of values by cell: first as observed, then in each draw of a Poisson bootstrap."""
    crashes = crash.max() + 1
    entries = [((np.broadcast_to(value, len(crash)), (cell, crash)), size) for cell, size, value in tallies]
    cells = sparse.vstack([sparse.csr_array(each, (size, crashes)) for each, size in entries]).tocsc()
    poisson = np.searchsorted(pdtr(np.arange(12), 1), (np.arange(2**16) + 0.5) / 2**16).astype(float)
    random, sums = np.random.default_rng(0), np.zeros((cells.shape[0], DRAWS + 1))
    for start in range(0, crashes, 5000):
        part = cells[:, start : start + 5000]
        weights = poisson[random.integers(2**16, size=(part.shape[1], DRAWS + 1), dtype=np.uint16)]
        weights[:, 0] = 1
        sums += part @ weights
    return np.split(sums.T, np.cumsum([size for _, size, _ in tallies])[:-1], axis=1)


@np.errstate(invalid="ignore", divide="ignore")
def _auc(ranked: np.ndarray) -> np.ndarray:
    lesser, severe = ranked[..., 0], ranked[..., 1]
    return (severe * (lesser.cumsum(axis=-1) - lesser / 2)).sum(axis=-1) / (
        severe.sum(axis=-1) * lesser.sum(axis=-1)
    )


@np.errstate(invalid="ignore", divide="ignore")
def _per_level(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Recall, precision and F1. A level that is absent from the records has no recall and no F1."""
    right = np.diagonal(confusion, axis1=-2, axis2=-1)
    real = confusion.sum(axis=-1)
    called = confusion.sum(axis=-2)
    return right / real, right / called, np.where(real > 0, 2 * right / (real + called), np.nan)


@np.errstate(invalid="ignore", divide="ignore")
def _from_confusion(confusion: np.ndarray, severe_from: int) -> dict[str, np.ndarray]:
    recall, _, f1 = _per_level(confusion)
    real, called = confusion.sum(axis=-1), confusion[..., severe_from:].sum(axis=-1)
    present, found = (real > 0).sum(axis=-1), called[..., severe_from:].sum(axis=-1)
    return {
        "g_mean": np.nanprod(recall, axis=-1) ** (1 / present),
        "macro_recall": np.nansum(recall, axis=-1) / present,
        "macro_f1": np.nansum(f1, axis=-1) / present,
        "severe_recall": found / real[..., severe_from:].sum(axis=-1),
        "false_alarms": called[..., :severe_from].sum(axis=-1) / real[..., :severe_from].sum(axis=-1),
        "severe_precision": found / called.sum(axis=-1),
        "accuracy": np.nansum(recall * real, axis=-1) / real.sum(axis=-1),
        "weighted_f1": np.nansum(f1 * real, axis=-1) / real.sum(axis=-1),
    }
