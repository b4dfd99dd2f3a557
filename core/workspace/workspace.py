"""The workspace: one analyst's datasets, models, comparisons and reports. Every cache lives in this object."""

import hashlib
import os
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import platformdirs

from core.analysis.exposure import read_exposure
from core.base import DATA, __version__
from core.errors import RoadlensError, WorkspaceError
from core.exhibits.catalogue import Request, make
from core.exhibits.exhibit import Exhibit, Sources
from core.files import Source, load
from core.language import Text, current, phrase, say
from core.memo import Memo
from core.modelling.model import Card, Model
from core.modelling.problem import pose
from core.modelling.training import training_crashes
from core.records.dataset import Dataset
from core.records.importing import Draft, add_files
from core.records.profiles import SavedMapping
from core.records.read import Contents
from core.records.samples import SAMPLES
from core.reports.document import TITLE, Document, Item, Report, compose
from core.spec import Spec
from core.text import name_key
from core.workspace import formats
from core.workspace.jobs import Jobs, Kind
from core.workspace.members import frame_in
from core.workspace.storage import Shelf, clean_name


def default_root() -> Path:
    """`ROADLENS_WORKSPACE`, or else the user's own data folder."""
    return Path(os.environ.get("ROADLENS_WORKSPACE") or platformdirs.user_data_dir("Roadlens", appauthor=False))


def free_name(stem: Text, taken: Collection[str]) -> str:
    """The stem with the first number that is not taken."""
    return next(name for number in count(1) if (name := f"{say(stem)[:70]} {number}") not in taken)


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
            return replace(
                found, name=name, exposure=self.exposures.load(name) if name in self.exposures else None
            )

        return self._opened.get(self._stamp(name), opened)

    def import_draft(self, draft: Draft, name: str, *, replace: bool = False) -> Dataset:
        """Build and store a dataset, and remember what the analyst chose for the next file like it."""
        name = self._own(name)
        if not replace:
            self.datasets.require_free(name)
        dataset = draft.build(name)
        self.datasets.save(name, dataset, replace=replace)
        if draft.mapping.model_fields_set:
            headers = hashlib.sha256(repr(sorted(map(name_key, draft.headers))).encode()).hexdigest()
            saved = SavedMapping(headers=tuple(draft.headers), mapping=draft.mapping, profile=draft.profile.id)
            self.profiles.save(headers, saved, replace=True)
        return dataset

    def saved_mappings(self) -> list[SavedMapping]:
        return [self.profiles.load(name) for name in self.profiles.names()]

    def add_to(self, name: str, contents: Contents, **spellings: str) -> Dataset:
        """`spellings` are `date_order` and `decimal`, for files that do not settle them."""

        def added(dataset: Dataset) -> Dataset:
            about = dataset.about.but(profile=dataset.about.profile.but(**spellings))
            return add_files(replace(dataset, about=about), contents)

        return self.datasets.update(self._own(name), added)

    def set_exposure(self, name: str, sources: Sequence[Source]) -> pd.DataFrame:
        table = read_exposure(self.dataset(name), sources)
        self.exposures.save(name, table, replace=True)
        return table

    def delete_dataset(self, name: str) -> None:
        self.datasets.delete(self._own(name))
        if name in self.exposures:
            self.exposures.delete(name)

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

    def rename_model(self, name: str, new: str) -> None:
        def repointed(report: Report) -> Report:
            for item in report.items:
                if item.request and item.request.model == name:
                    report = report.changed(item.key, request=item.request.but(model=clean_name(new)))
            return report

        self.models.rename(name, new)
        for report in self._reports_using("model", name):
            self.reports.update(report, repointed)

    def dependents(self, kind: str, name: str) -> list[str]:
        """What refers to a dataset, model or comparison, in words."""
        found = [t"the report “{report}”" for report in self._reports_using(kind, name)]
        if kind == "dataset":
            found += [t"the model “{model}”" for model, card in self.cards().items() if card.dataset == name]
            found += [
                t"the comparison “{job.name}”" for job in self.jobs["comparison"].all() if job.dataset == name
            ]
        return list(map(say, found))

    def delete(self, kind: str, name: str) -> None:
        removers = {"dataset": self.delete_dataset, "model": self.models.delete, "report": self.reports.delete}
        removers.get(kind, self.jobs["comparison"].delete)(name)

    def latest_comparison(self, dataset: Dataset) -> str | None:
        """The newest finished one on exactly these records."""
        jobs = self.jobs["comparison"]
        same = (job for job in jobs.all() if job.digest == dataset.about.digest)
        alike = (job for job in same if dataset.with_ids(job.plan.recipe.selection) == dataset.selection)
        return next((job.name for job in alike if jobs.status(job.name).state == "done"), None)

    def exhibit(self, dataset: str, request: Request) -> Exhibit:
        model, comparison, jobs = request.model, request.comparison, self.jobs["comparison"]

        def made() -> Exhibit:
            records = self.dataset(dataset).select(request.selection)
            trained = self.models.load(model) if model else None
            sources = Sources(records, trained, jobs.comparison(comparison) if comparison else None)
            return make(request.name, sources, **request.parameters)

        stamps = self._stamp(dataset), model and self.models.stamp(model), comparison and jobs.stamp(comparison)
        return self._exhibits.get((current(), stamps, request.model_dump_json()), made)

    def pin(self, dataset: str, request: Request, preferred: str | None = None) -> str:
        """Add an exhibit to a report on this dataset, made if there is none, and give the report's name."""
        names = self.reports.names()
        own = [name for name in names if self.reports.load(name).dataset == dataset]
        name = min(own, key=lambda each: each != preferred, default="") or free_name(t"Report", names)
        blank = Report(title=say(TITLE), dataset=dataset)
        self.reports.update(name, lambda report: report.added(Item(request=request)), default=blank)
        return name

    def models_for(self, dataset: Dataset) -> dict[str, Card]:
        """The models trained on a dataset, then those from elsewhere that find most of their fields in it."""
        known = {field.id for field in (*dataset.about.fields, *dataset.about.person_fields)}
        cards = sorted(self.cards().items(), key=lambda pair: pair[1].dataset != dataset.name)
        return {name: card for name, card in cards if np.mean([f.id in known for f in card.fields]) > 0.8}

    def document(self, report: Report) -> Document:
        return compose(
            report, self.dataset(report.dataset), lambda request: self.exhibit(report.dataset, request)
        )

    def _reports_using(self, kind: str, name: str) -> list[str]:
        def uses(report: Report) -> bool:
            if kind == "dataset":
                return report.dataset == name
            return any(getattr(item.request, kind, None) == name for item in report.items)

        return [each for each in self.reports.names() if uses(self.reports.load(each))]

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

    def _own(self, name: str) -> str:
        if clean_name(name) in SAMPLES:
            raise WorkspaceError(t"“{name}” comes with Roadlens and cannot be changed. Choose another name.")
        return clean_name(name)

    def _stamp(self, dataset: str) -> Hashable:
        return dataset, self.datasets.stamp(dataset), self.exposures.stamp(dataset)

    def _spec_shelf[S: Spec](self, kind: str, spec: type[S]) -> Shelf[S]:
        return Shelf(
            self.root / f"{kind}s",
            kind,
            # A mapping's unset values are those still to be guessed, so they must stay unset.
            lambda thing: {f"{kind}.json": thing.model_dump_json(exclude_unset=spec is SavedMapping).encode()},
            lambda _, members: spec.model_validate_json(members[f"{kind}.json"]),
        )
