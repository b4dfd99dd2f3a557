"""Upload a road network, and confirm its columns."""

import streamlit as st

from core.analysis.sites.matching import match
from core.records.dataset import Dataset
from core.records.network import TRAITS, as_network, guess_traits, read_lines
from dashboard.widgets import session
from dashboard.widgets.controls import pick, row
from dashboard.widgets.text import button, inform, write
from dashboard.widgets.uploads import forget_uploads, once, uploaded


def take_network(dataset: Dataset) -> None:
    """Nothing is stored until she has seen how the crashes fit."""
    networks = session.workspace().networks
    if dataset.network is None:
        write(
            t"With the roads' centre lines, sites become named junctions and corridors, and maps get streets."
        )
    else:
        write(t"“{dataset.name}” has a network of {match(dataset).describe()}")
    files, mark = uploaded(t"Road network", t"Lines in a GeoPackage, shapefile or GeoJSON, in any projection.")
    if not files:
        if dataset.network is not None and button(t"Remove the network", "delete"):
            networks.delete(dataset.name)
            st.rerun()
        return
    lines, broken = once("lines", mark, lambda: read_lines(files))
    headers = {"": t"None"} | {each: t"{each}" for each in lines.columns.drop(lines.geometry.name)}
    with row():
        columns = {
            trait: pick(TRAITS[trait], headers, guess, width=150) or None
            for trait, guess in guess_traits(lines).items()
        }
    network = as_network(lines, columns)
    inform(once("match", (mark, dataset.name), lambda: match(dataset, network)).describe())
    if broken:
        write(t"Features left out, as they are no sound line: {broken}.")
    if button(
        t"Use this network" if dataset.network is None else t"Replace the present network", type="primary"
    ):
        networks.save(dataset.name, network, replace=True)
        forget_uploads()
        st.rerun()
