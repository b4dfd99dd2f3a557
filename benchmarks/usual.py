"""The usual scripts, which know nothing of Roadlens: `python -m benchmarks.usual WORK ARGUMENT...`.

All but `read` take a flat file of one row a crash. Each prints its result.
"""

import sys

import numpy as np
import pandas as pd
lazy import statsmodels.api as sm
lazy from imblearn.over_sampling import SMOTE
lazy from imblearn.under_sampling import RandomUnderSampler
lazy from sklearn.ensemble import RandomForestClassifier
lazy from sklearn.metrics import recall_score, roc_auc_score
lazy from sklearn.model_selection import train_test_split
lazy from xgboost import XGBClassifier

_LEVELS = {"Slight": 0, "Serious": 1, "Fatal": 2}


def _one_hot(table: pd.DataFrame) -> pd.DataFrame:
    return pd.get_dummies(table.drop(columns=["Crash id", "Date", "Severity"])).fillna(-1)


def _split(path: str) -> tuple[pd.Index, list[np.ndarray]]:
    table = pd.read_csv(path)
    x, y = _one_hot(table), table["Severity"].map(_LEVELS).to_numpy()
    return x.columns, train_test_split(x.to_numpy(np.float32), y, test_size=0.2, stratify=y, random_state=0)


def read(*paths: str) -> str:
    [pd.read_csv(path, low_memory=False) for path in paths]
    return ""


def compare(path: str) -> str:
    x, test_x, y, test_y = _split(path)[1]
    arms = [(x, y, None), (x, y, ((len(y) / np.bincount(y)) ** 0.35)[y])]
    arms += [(*sampler(random_state=0).fit_resample(x, y), None) for sampler in (RandomUnderSampler, SMOTE)]
    fits = (
        learner(n_jobs=-1, random_state=0).fit(a, b, sample_weight=weights)
        for a, b, weights in arms
        for learner in (RandomForestClassifier, XGBClassifier)
    )
    best = max(recall_score(test_y, fit.predict(test_x), average=None).prod() ** (1 / 3) for fit in fits)
    return f"best G-mean {best:.3f}"


def train(path: str, model: str) -> str:
    columns, (x, test_x, y, test_y) = _split(path)
    estimator = XGBClassifier().fit(x, y)
    area = roc_auc_score(test_y > 0, 1 - estimator.predict_proba(test_x)[:, 0])
    estimator.get_booster().feature_names = list(columns)
    estimator.save_model(model)
    return f"AUC {area:.3f}"


def score(path: str, model: str, output: str) -> str:
    table, estimator = pd.read_csv(path), XGBClassifier()
    estimator.load_model(model)
    x = _one_hot(table).reindex(columns=estimator.feature_names_in_, fill_value=0).to_numpy(np.float32)
    table[list(_LEVELS)] = estimator.predict_proba(x)
    table.to_csv(output, index=False)
    return ""


def odds_ratios(path: str) -> str:
    """A regression for urban crashes and one for rural, on every other column."""
    for _, table in pd.read_parquet(path).groupby("Urban or rural", observed=True):
        design = pd.get_dummies(table.drop(columns=["Severity", "Urban or rural"]), drop_first=True)
        design = sm.add_constant(design.loc[:, design.any()].astype(float))
        sm.Logit(table["Severity"] != "Slight", design).fit(disp=False, maxiter=10).summary()
    return ""


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
