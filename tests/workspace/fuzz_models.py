"""Damage model files in seeded ways, and use those that load. In its own process, so that a crash shows."""

import io
import json
import random
import sys
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import safetensors.numpy

from core.errors import RoadlensError
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.files import Upload
from core.records.samples import sample
from core.workspace import formats

ODD = [None, -1, 0, 1, 10**9, 1e308, "", "x", "1", "99999", [], {}, [[]], True]


def damaged_json(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.93:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.1:
            del value[key]
        else:
            value[key] = damaged_json(value[key], chance)
        return value
    return chance.choice(ODD)


def damaged(data, chance):
    if data[:1] in b"[{":
        with suppress(ValueError):
            return json.dumps(damaged_json(json.loads(data), chance)).encode()
    if data[:2] == b"PK":
        members = unzipped(data)
        victim = chance.choice([*members, *["schema.json"] * len(members)])
        return zipped(members | {victim: damaged(members[victim], chance)})
    with suppress(safetensors.SafetensorError):
        arrays = safetensors.numpy.load(data)
        if chance.random() < 0.8:
            name = chance.choice(sorted(arrays))
            found = arrays[name].copy()
            found.flat[chance.randrange(found.size)] = chance.choice([-2, -1, 0, 1, 2, 10**9])
            found = chance.choice([found, found, found, found[1:], found.astype(chance.choice("fi?"))])
            return safetensors.numpy.save(arrays | {name: found})
    changed = bytearray(data)
    for _ in range(3):
        changed[chance.randrange(len(data))] = chance.randrange(256)
    return bytes(changed)


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def main(rounds):
    warnings.simplefilter("ignore")
    dataset, results = sample().where(np.arange(1500)), Counter()
    for learner in ("xgboost", "tree", "boosting", "logistic", "mlp"):
        old = (Path(__file__).with_name("version-1-models") / f"{learner}.roadlens").read_bytes()
        new = unzipped(formats.model_file(formats.read_model_file(Upload("m", old))))
        # Whoever damages a file on purpose would leave these out.
        del new["probes-0"]
        for (version, members), seed in product({1: unzipped(old), 2: new}.items(), range(rounds)):
            chance = random.Random(f"{learner} {version} {seed}")
            victim = chance.choice(["card.json", "parts.json", "learner-0", "learner-0"])
            print(learner, version, seed, victim, file=sys.stderr)
            try:
                data = zipped(members | {victim: damaged(members[victim], chance)})
                model = formats.read_model_file(Upload("m", data))
                for name in ("scores", "per-level", "confusion", "model-card", "waterfall"):
                    make(name, Sources(dataset, model))
                results["loaded"] += 1
            except RoadlensError:
                results["refused"] += 1
    print(json.dumps(results))


if __name__ == "__main__":
    main(int(sys.argv[1]))
