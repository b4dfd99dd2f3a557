from dataclasses import replace

import numpy as np
import psutil
import pytest
from distributed import LocalCluster

from core.modelling.choosing import merit
from core.modelling.comparison import Comparison, Plan, compare, differs, run_arms
from core.modelling.studies import STUDIES
from core.modelling.training import train


def table(arms):
    return [(arm.recipe.learner, arm.recipe.balance, arm.outcome.scores, arm.outcome.after) for arm in arms]


def test_an_arm_scores_as_it_would_alone(small):
    plan = Plan(
        learners=("xgboost", "tree"),
        strategies=("none", "weights", "smote"),
        alphas=(0.1, 0.7),
        ratios=(0.5, 1),
    )
    comparison = compare(small, plan)
    assert len(comparison.arms) == 2 * (2 + 2 + 2)
    assert plan.sweeps() == ["alpha", "ratio"]
    for recipe, outcome in comparison.finished:
        assert train(small, recipe).card.outcome.scores == outcome.scores


def test_a_strategy_that_cannot_run_gives_its_reason_and_the_rest_go_on(small):
    keep = (small.level == 0) | (np.cumsum(small.level == 2) <= 7) & (small.level == 2)
    few = replace(small, table=small.table[keep].reset_index(drop=True))
    rows = compare(few, Plan(learners=("tree",), strategies=("smote", "weights"))).rows()
    assert [(row["balance"], row["status"]) for row in rows] == [
        ("threshold", "ok"),
        ("smote", "skipped"),
        ("weights", "ok"),
    ]
    assert "needs six “Fatal” training records" in rows[1]["reason"]


def test_the_recommendation_counts_crashes_and_is_not_chosen_on_the_held_out_ones(sample):
    comparison = compare(sample, Plan(learners=("xgboost",), strategies=("none",)))
    (_, plain), (_, threshold) = comparison.finished
    gained = (np.array(threshold.scores.confusion) - plain.scores.confusion)[:, 1:]
    text = comparison.recommendation()
    assert (
        f"{gained[1:].sum():,} more than XGBoost without balancing, at {gained[0].sum():,} more false alarms"
        in text
    )
    assert "difference is beyond chance" in text
    assert differs(plain, plain, "g_mean") == 0
    first, second = comparison.arms
    lucky = first.but(outcome=plain.but(check_g_mean=0.99))
    assert Comparison(comparison.plan, [lucky, second], "", "").best()[0].balance == "none"


def test_a_handful_of_deaths_does_not_decide_between_combinations():
    y = np.repeat([0, 1, 2], [300, 100, 4])
    found, missed = (merit(y, y.clip(max=worst), np.array([1200, 400, 16]), 1) for worst in (2, 1))
    assert found == missed
    assert merit(y, y, np.array([1200, 400, 400]), 1) > merit(y, y.clip(max=1), np.array([1200, 400, 400]), 1)


def test_the_default_is_recommended_unless_another_is_clearly_better(small):
    comparison = compare(small, Plan(learners=("tree", "xgboost"), strategies=()))
    tree, default = comparison.arms
    for lead, learner, reason in ((0.01, "xgboost", "no other did clearly better"), (0.1, "tree", "did best")):
        ahead = tree.but(outcome=tree.outcome.but(check_g_mean=default.outcome.check_g_mean + lead))
        found = replace(comparison, arms=[ahead, default])
        assert found.best()[0].learner == learner
        assert reason in found.recommendation()


@pytest.mark.parametrize("study", STUDIES)
def test_each_study_runs_on_records_without_people(small, study):
    plan = STUDIES[study].plan_for(small)
    plan = plan.but(learners=plan.learners[:1])
    assert len(compare(small, plan).finished) == len(plan.arms())


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_table(small):
    plan = Plan(
        learners=("xgboost", "forest", "logistic"), strategies=("none", "weights", "undersample", "smote")
    )
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        victim, arms = psutil.Process(next(iter(cluster.workers.values())).pid), {}
        for at, arm in run_arms(small, dict(enumerate(plan.arms())), scheduler=cluster.scheduler_address):
            if not arms:
                victim.kill()
            arms[at] = arm
        assert not victim.is_running() or victim.status() == psutil.STATUS_ZOMBIE
    assert table(arms[at] for at in sorted(arms)) == table(compare(small, plan).arms)
