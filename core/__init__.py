"""Roadlens for scripts: `import core`. The dashboard and the command line only show its results."""

from core.base import __version__
from core.errors import RoadlensError
lazy from core.analysis.districts import measure
lazy from core.exhibits.catalogue import make
lazy from core.exhibits.exhibit import Sources
lazy from core.explain.attribution import explain as explain_model
lazy from core.explain.scoring import score_files
lazy from core.language import speaking
lazy from core.modelling.comparison import Plan, compare
lazy from core.modelling.recipe import Recipe
lazy from core.modelling.training import train
lazy from core.records.dataset import Place, Selection
lazy from core.records.importing import import_files
lazy from core.records.samples import sample
lazy from core.reports.exports import export_exhibit
lazy from core.workspace.workspace import Workspace

__all__ = ["Plan", "Recipe", "RoadlensError", "Selection", "Sources", "Workspace", "__version__", "compare"]
__all__ += [
    "Place",
    "explain_model",
    "export_exhibit",
    "import_files",
    "make",
    "measure",
    "sample",
    "score_files",
    "speaking",
    "train",
]
