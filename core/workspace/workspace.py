"""The workspace: one analyst's datasets, models, comparisons and reports. Every cache lives in this object."""

import hashlib
import os
import re
import textwrap
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import platformdirs

from core.base import DATA, __version__
from core.errors import InputError, RoadlensError, WorkspaceError
from core.exhibits.catalogue import Request, make
from core.exhibits.exhibit import Exhibit, Sources
from core.explain.scenarios import Scenarios
from core.files import Source, load
from core.language import Text, current, phrase, say, speaking
from core.memo import Memo
from core.modelling.model import Card, Model
from core.modelling.problem import pose
from core.modelling.training import training_crashes
from core.records.dataset import Dataset, Selection
from core.records.dataset.place import Place
from core.records.dataset.schemes import Costs, Schemes
from core.records.ids import DISTRICT
from core.records.importing import Draft
from core.records.profiles import Mapping, SavedMapping, best_match
from core.records.read import Contents
from core.records.samples import SAMPLES
from core.reports.document import Document, compose
from core.reports.publisher import Publisher
from core.reports.report import Item, Report
from core.spec import Spec
from core.text import name_key
from core.workspace import formats
from core.workspace.jobs import Jobs, Kind
from core.workspace.members import frame_in
from core.workspace.storage import Shelf, clean_name

_OURS, MOST_BRIEFS = "ours", 500


def default_root() -> Path:
    """`ROADLENS_WORKSPACE`, or else the user's own data folder."""
    return Path(os.environ.get("ROADLENS_WORKSPACE") or platformdirs.user_data_dir("Roadlens", appauthor=False))


def free_name(stem: Text, taken: Collection[str]) -> str:
    """The stem with the first number that is not taken."""
    return next(name for number in count(1) if (name := f"{say(stem)[:70]} {number}") not in taken)


def _mapping_name(saved: SavedMapping) -> str:
    return hashlib.sha256(repr(sorted(map(name_key, saved.headers))).encode()).hexdigest()


class Workspace:
    """What is stored in a folder: by default `ROADLENS_WORKSPACE`, or else the user's own data folder.

    >>> core.Workspace().dataset_names()
    ['sample', 'simulated-portugal']
    """

    def __init__(self, root: str | Path | None = None) -> None:
        self.root = root = Path(root or default_root()).expanduser().absolute()
        self.datasets = Shelf(root / "datasets", "dataset", formats.encode_dataset, formats.decode_dataset)
        self.models = Shelf(root / "models", "model", formats.encode_model, formats.decode_model)
        self.reports = self._spec_shelf("report", Report)
        self.profiles = self._spec_shelf(phrase("profile"), SavedMapping)
        self.exposures = Shelf(
            root / "exposures",
            phrase("exposure table"),
            lambda table: {"table.parquet": table},
            lambda _, members: frame_in(members, "table.parquet"),
        )
        self.networks: Shelf[Any] = Shelf(
            root / "networks",
            phrase("road network"),
            lambda lines: {"network.parquet": lines},
            lambda _, members: frame_in(members, "network.parquet"),
        )
        self.costs, self.schemes = (
            self._spec_shelf(phrase("cost"), Costs),
            self._spec_shelf(phrase("scheme"), Schemes),
        )
        self.beside: dict[str, Shelf[Any]] = {
            "exposure": self.exposures,
            "network": self.networks,
            "costs": self.costs,
            "schemes": self.schemes,
        }
        """What is kept under a dataset's name, by its name in a Dataset."""
        self.scenarios = self._spec_shelf(phrase("scenario"), Scenarios)
        """By the name of their model."""
        self.places = self._spec_shelf(phrase("place"), Place)
        self.publishers = self._spec_shelf(phrase("organisation"), Publisher)
        self.earlier = replace(self.datasets, folder=root / "earlier")
        """Each dataset as it was before its last change."""
        self.jobs: dict[Kind, Jobs] = {
            "training": Jobs(root, "training"),
            "comparison": Jobs(root, "comparison"),
        }
        self._samples = replace(self.datasets, folder=root / "cache")
        self._opened, self._exhibits = Memo(3), Memo(128)

    def dataset_names(self) -> list[str]:
        return [*SAMPLES, *sorted(self.datasets.names(), key=name_key)]

    def dataset(self, name: str) -> Dataset:
        def opened() -> Dataset:
            if name not in SAMPLES and name not in self.datasets:
                raise WorkspaceError(
                    t"There is no dataset called “{name}”. There is {self.dataset_names():and}."
                )
            found = self._sample(name) if name in SAMPLES else self.datasets.load(name)
            beside = {part: shelf.load(name) for part, shelf in self.beside.items() if name in shelf}
            return replace(found, name=name, **beside)

        return self._opened.get(self._stamp(name), opened)

    def import_draft(self, draft: Draft, name: str, *, replace: bool = False) -> Dataset:
        """Build and store a dataset, and remember what the analyst chose for the next file like it."""
        name = self.own_name(name)
        if not replace:
            self.datasets.require_free(name)
        dataset = draft.build(name)
        if replace and name in self.datasets:
            self.datasets.copy(name, self.earlier)
        self.datasets.save(name, dataset, replace=replace)
        if draft.mapping.model_fields_set:
            saved = SavedMapping(headers=tuple(draft.headers), mapping=draft.mapping, profile=draft.profile.id)
            self.profiles.save(_mapping_name(saved), saved, replace=True)
        return dataset

    def saved_mappings(self) -> list[SavedMapping]:
        return [self.profiles.load(name) for name in self.profiles.names()]

    def forget_choices(self, contents: Contents) -> None:
        """Drop every saved choice that would apply to some files."""
        while saved := best_match(contents.tables, self.saved_mappings())[1]:
            self.profiles.delete(_mapping_name(saved))

    def change(self, name: str, how: Callable[[Dataset], Dataset], *, seen: Dataset | None = None) -> Dataset:
        """Store what `how` makes of a dataset, so that it can be undone. `seen` is what she was shown."""

        def changed(dataset: Dataset) -> Dataset:
            if seen is not None and dataset.about != seen.about:
                raise WorkspaceError(
                    t"“{name}” has changed meanwhile. Check what would happen now, and try again."
                )
            new = how(dataset)
            self.datasets.copy(name, self.earlier)
            return new

        return self._keep_merges(self.datasets.update(self.own_name(name), changed))

    def undo(self, name: str) -> Dataset:
        """Go back to a dataset as it was before files were added, or it or its boundaries were replaced."""
        with self.datasets.locked(name):
            if self.own_name(name) not in self.earlier:
                raise WorkspaceError(t"“{name}” has no change to undo.")
            self.earlier.copy(name, self.datasets)
            self.earlier.delete(name)
        return self._keep_merges(self.dataset(name))

    def cards(self) -> dict[str, Card]:
        """Of every model that can be opened, newest first."""
        found = {}
        for name in self.models.names():
            with suppress(RoadlensError, ValueError):
                found[name] = Card.model_validate_json(self.models.peek(name, "card.json"))
        return found

    def open_model_file(self, source: Source) -> Model:
        model = formats.read_model_file(load(source))
        card = model.card
        # With its training records at hand, the same split shows which of them were held out.
        with suppress(RoadlensError):
            if (dataset := self.dataset(card.dataset)).about.digest == card.digest:
                model = replace(model, trained_on=training_crashes(pose(dataset, card.recipe)))
        return model

    def load_model_file(self, source: Source, name: str | None = None) -> Model:
        model = self.open_model_file(source)
        self.models.save(name or model.name, model)
        return replace(model, name=clean_name(name or model.name))

    def boundaries_for(self, model: Model) -> gpd.GeoDataFrame | None:
        """The analyst's own outlines, by which the model's training records were placed."""
        if (
            model.card.dataset in self.datasets
            and (dataset := self.dataset(model.card.dataset)).about.own_boundaries
        ):
            return dataset.districts
        return None

    def latest_comparison(self, dataset: Dataset) -> str | None:
        """The newest finished one on exactly these records."""
        jobs = self.jobs["comparison"]
        same = (job for job in jobs.all() if job.digest == dataset.about.digest)
        alike = (job for job in same if dataset.settled(job.plan.recipe.selection) == dataset.selection)
        return next((job.name for job in alike if jobs.status(job.name).state == "done"), None)

    def exhibit(self, dataset: str, request: Request, hide_under: int = 0) -> Exhibit:
        model, comparison, jobs = request.model, request.comparison, self.jobs["comparison"]

        def made() -> Exhibit:
            records = self.dataset(dataset).select(request.selection)
            trained = self.models.load(model) if model else None
            sources = Sources(records, trained, jobs.comparison(comparison) if comparison else None, hide_under)
            return make(request.name, sources, **request.parameters)

        stamps = self._stamp(dataset), model and self.models.stamp(model), comparison and jobs.stamp(comparison)
        return self._exhibits.get((current(), hide_under, stamps, request.model_dump_json()), made)

    def pin(self, dataset: str, request: Request, preferred: str | None = None) -> str:
        """Add an exhibit to a report on this dataset, made if there is none, and give the report's name."""
        names = self.reports.names()
        own = [name for name in names if self.reports.load(name).dataset == dataset]
        name = min(own, key=lambda each: each != preferred, default="") or free_name(t"Report", names)
        blank = Report(dataset=dataset)
        request = request.but(parameters=request.parameters | self.exhibit(dataset, request).subject)
        self.reports.update(name, lambda report: report.added(Item(request=request)), default=blank)
        return name

    def rerun(self, name: str, records: Dataset) -> str:
        """Store a copy of a report on other records, and give its name, which says which they are."""
        report, stem = self.reports.load(name), re.sub(r" \(.*\)( \d+)?$", "", name)[:30]
        chosen = records.selection.describe(records.glossary)
        scope = chosen if records.name == report.dataset else f"{records.name}; {chosen}"
        new, taken = f"{stem} ({textwrap.shorten(scope, 36, placeholder='…')})", self.reports.names()
        new = free_name(new, [*taken, f"{new} 1"]) if new in taken else new
        self.reports.save(new, report.repointed(records.name).rerun(records.selection))
        return new

    def models_for(self, dataset: Dataset) -> dict[str, Card]:
        """The models trained on a dataset, then those from elsewhere that find most of their fields in it."""
        known = {field.id for field in (*dataset.about.fields, *dataset.about.person_fields)}
        cards = sorted(self.cards().items(), key=lambda pair: pair[1].dataset != dataset.name)
        return {name: card for name, card in cards if np.mean([f.id in known for f in card.fields]) > 0.8}

    @property
    def publisher(self) -> Publisher:
        return self.publishers.load(_OURS) if _OURS in self.publishers else Publisher()

    @publisher.setter
    def publisher(self, new: Publisher) -> None:
        self.publishers.save(_OURS, new, replace=True)

    def document(self, report: Report) -> Document:
        with speaking(report.language):
            made = partial(self.exhibit, report.dataset, hide_under=report.hide_under)
            return compose(report, self.dataset(report.dataset), made, self.publisher)

    def for_each_district(self, report: Report, selection: Selection) -> dict[str, Document]:
        """A report run on every district that has crashes in a selection, by name."""
        names = sorted(self.dataset(report.dataset).select(selection)[DISTRICT].dropna().unique(), key=name_key)
        if not 0 < len(names) <= MOST_BRIEFS:
            raise InputError(t"Briefs are made for 1 to {MOST_BRIEFS} districts at once. Change the selection.")
        return {name: self.document(report.rerun(selection.only(DISTRICT, name))) for name in names}

    def _keep_merges(self, dataset: Dataset) -> Dataset:
        """Save its merged values with her other choices, for a later file that is imported by itself."""
        profile, headers = dataset.about.profile, tuple(dataset.about.receipt.columns.values())
        saved = SavedMapping(headers=headers, mapping=Mapping(), profile=profile.id)
        saved = self.profiles.load(name) if (name := _mapping_name(saved)) in self.profiles else saved
        if saved.mapping.merges != profile.merges:
            self.profiles.save(name, saved.but(mapping=saved.mapping.but(merges=profile.merges)), replace=True)
        return dataset

    def _sample(self, name: str) -> Dataset:
        """Built on first use and kept, as opening is ten times quicker."""
        rules = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(DATA.rglob("*.toml"))))
        edition = f"{name} {__version__} {rules.hexdigest()[:12]}"
        with suppress(RoadlensError):
            return self._samples.load(edition)
        dataset = SAMPLES[name]()
        # A full or read-only disk must not keep the sample from opening.
        with suppress(WorkspaceError):
            for outdated in (each for each in self._samples.names() if each.startswith(f"{name} ")):
                self._samples.delete(outdated)
            self._samples.save(edition, dataset, replace=True)
        return dataset

    def own_name(self, name: str) -> str:
        """A dataset's name, unless it is a sample's."""
        if clean_name(name) in SAMPLES:
            raise WorkspaceError(t"“{name}” comes with Roadlens and cannot be changed. Choose another name.")
        return clean_name(name)

    def _stamp(self, dataset: str) -> Hashable:
        return dataset, *(each.stamp(dataset) for each in (self.datasets, *self.beside.values()))

    def _spec_shelf[S: Spec](self, kind: str, spec: type[S]) -> Shelf[S]:
        return Shelf(
            self.root / f"{kind}s",
            kind,
            # A mapping's unset values are those still to be guessed, so they must stay unset.
            lambda thing: {f"{kind}.json": thing.model_dump_json(exclude_unset=spec is SavedMapping).encode()},
            lambda _, members: spec.model_validate_json(members[f"{kind}.json"]),
        )
