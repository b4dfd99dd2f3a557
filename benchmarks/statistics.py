"""The two statistics that Roadlens works out itself, against the libraries' own."""

import pandas as pd
import statsmodels.api as sm
from scipy import stats

from benchmarks.timing import Timing, timed
from core.analysis.regression import controls, regress
from core.modelling.problem import pose
from core.modelling.ranking import rank
from core.modelling.recipe import Recipe
from core.modelling.training import encode
from core.records.samples import sample


def regression(ours: bool) -> Timing:
    dataset = sample()
    fields = {field: dataset.coded(field) for field in controls(dataset, dataset.severe)}
    if ours:
        return Timing(timed(lambda: regress(dataset, dataset.severe, fields))[1])
    design = pd.get_dummies(
        pd.DataFrame(fields).assign(district=dataset["district"]), drop_first=True, dtype=float
    )
    return Timing(timed(lambda: sm.Logit(dataset.severe, sm.add_constant(design)).fit(disp=False))[1])


def kruskal_wallis(ours: bool) -> Timing:
    problem = pose(sample(), Recipe())
    pool = encode(problem, problem.folds[0], Recipe())[0]
    if ours:
        return Timing(timed(lambda: rank("kruskal-wallis", pool.batch, pool.encoder))[1])
    y, columns = pd.Series(pool.batch.y), pool.encoder.slots(pool.batch.x).T
    return Timing(timed(lambda: [stats.kruskal(*(own for _, own in y.groupby(each))) for each in columns])[1])


ROWS = {"Adjusted odds ratios": regression, "Kruskal-Wallis for every field": kruskal_wallis}
