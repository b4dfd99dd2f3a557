"""What is the next scheme worth?"""

from typing import Literal, Unpack

import numpy as np

from core.analysis.measures import CASUALTY_COSTS, tally
from core.analysis.schemes.appraisal import appraise, programme, speed_effect
from core.analysis.sites.screening import harm_count
from core.analysis.sites.worst import Ranking, worst_sites
from core.errors import InputError
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption, headed
from core.language import say


def appraisal(
    sources: Sources,
    *,
    cost: float | list[float],
    factor: float,
    error: float = 0.1,
    years: int = 20,
    rate: float = 3.5,
    budget: float | None = None,
    top: int = 20,
    **ranking: Unpack[Ranking],
) -> Exhibit:
    """One treatment at each of the first sites. `cost` is for each, or a list by rank; `rate` is in %."""
    dataset, zones = sources.dataset, worst_sites(sources.dataset, top, **ranking)
    harm, money = tally(dataset, harm_count(dataset)), tally(dataset, "cost")
    if np.size(cost) not in (1, len(zones)) or ranking.get("by") == "cost":
        raise InputError(t"Give one cost, or one for each of the {len(zones)} sites, and rank them by harm.")
    sites, value = (
        zones.table.assign(cost=np.resize(cost, len(zones))),
        money.total(len(dataset)) / harm.total(len(dataset)),
    )
    table = sites[["name", "expected", "cost"]].join(appraise(sites, factor, error, years, rate / 100, value))
    chosen = table[programme(table["avoided"], table["cost"], budget)] if budget is not None else table
    assert dataset.costs
    spent = t"{chosen['cost'].sum():.0f} {dataset.costs.currency}"
    title = (
        t"If works cut harm by {1 - factor:.0%}, treating {len(chosen)} of "
        t"these sites for {spent} would avoid about "
        t"{chosen['avoided'].sum():.0f} {harm.label:lower} in {years} years"
    )
    if not len(chosen) or factor >= 1:
        title = (
            t"No site can be treated within the budget"
            if factor < 1
            else t"Works that do not cut harm have no benefit"
        )
    table = table.assign(chosen=table.index.isin(chosen.index)).round(2)
    columns = {
        "name": t"Site",
        "cost": t"Cost",
        "avoided": t"Harm avoided",
        "ratio": t"Benefit ÷ cost",
    }
    rows = headed(table, t"Rank", **columns, **INTERVAL, **({"chosen": t"Chosen"} if budget else {}))
    note = (
        t"Benefits come at each year's end, discounted at {rate:g}%. Each of the {harm.label:lower} avoided is "
        t"worth {value:.0f}: the cost of all the selected crashes, divided among them."
    )
    return Exhibit(title, rows, caption(dataset), None, note, zones=zones)


def speed_change(
    sources: Sources, before: float = 50, after: float = 45, roads: Literal["urban", "rural"] = "urban"
) -> Exhibit:
    """The published effect of a change in mean speed. It uses none of the records."""
    table = speed_effect(before, after, roads).round()
    change, low, high = table.loc["killed"]
    where = t"urban roads" if roads == "urban" else t"rural roads and motorways"
    title = (
        t"On {where}, studies find that a mean speed of {after:g} in place of {before:g} changes deaths "
        t"by {change:+.0f}% (95% interval {low:+.0f}% to {high:+.0f}%)"
    )
    rows = headed(
        table.rename(lambda each: say(CASUALTY_COSTS[each])), t"People", change=t"Change (%)", **INTERVAL
    )
    source = say(
        t"Source: Elvik (2009), The Power Model of the relationship between "
        t"speed and road safety, TØI report 1034."
    )
    return Exhibit(title, rows, source, None, t"Mean speed usually changes by much less than the limit does.")
