"""Five networks on one embedding of the fields. torch trains them, in `core.modelling.descent`."""

from itertools import pairwise
from typing import Any

import numpy as np
lazy from scipy.special import softmax

from core.modelling.encoding import Batch
from core.modelling.learners.base import Arrays, Learner, Shapes
from core.modelling.trainer import TRAINER

_TOKEN = 6
_ROWS_AT_ONCE = 1024


class Network(Learner):
    """A vector for each field: that of its category or band, plus its number or its place on the clock.

    An optional layer runs along the fields, and dense layers follow.
    """

    default_width = 64
    along: str | None = None

    @property
    def width(self) -> int:
        return int(np.clip(self.task.recipe.settings.get("width", self.default_width), 1, 1024))

    def hidden(self) -> list[int]:
        return []

    def sweep(self, tokens: np.ndarray) -> np.ndarray:
        """The layer along the fields."""
        return tokens

    def sweep_shapes(self) -> Shapes:
        return {}

    def dense(self) -> list[tuple[int, int]]:
        """How many numbers go into each dense layer, and how many come out."""
        first = self.task.fields * (self.width if self.along else _TOKEN)
        return list(pairwise([first, *self.hidden(), self.task.levels]))

    def shapes(self, arrays: Arrays) -> Shapes:
        found = self.sweep_shapes()
        for at, (into, out) in enumerate(self.dense()):
            found |= {f"dense.{at}.weight": (out, into), f"dense.{at}.bias": (out,)}
        slots = int(self.task.encoder.sizes.sum())
        return found | {"vectors": (slots, _TOKEN), "slopes": (2, self.task.fields, _TOKEN)}

    def prepare(self) -> None:
        TRAINER.start()

    def design(self) -> dict[str, Any]:
        """All that the trainer needs besides the records."""
        recipe = self.task.recipe
        return {
            "shapes": self.shapes({}),
            "along": self.along,
            "width": self.width,
            "dense": self.dense(),
            "dropout": recipe.settings.get("dropout", 0.1),
            "rate": recipe.settings.get("rate", 4e-3),
            "focal": recipe.focal,
            "seed": recipe.seed,
        }

    def learn(self, train: Batch, check: Batch) -> Arrays:
        return TRAINER.fit(self.design(), self._records("train", train) | self._records("check", check))

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        parts = np.split(x, range(_ROWS_AT_ONCE, len(x), _ROWS_AT_ONCE))
        return softmax(np.concatenate([self._logits(*self.inputs(each)) for each in parts], dtype=float), 1)

    def inputs(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each field's row of the vectors, and its two numbers."""
        encoder = self.task.encoder
        starts = np.cumsum(encoder.sizes) - encoder.sizes
        return encoder.slots(x) + starts.astype(np.int32), encoder.continuous(x)

    def _records(self, name: str, batch: Batch) -> Arrays:
        slots, numbers = self.inputs(batch.x)
        weight = np.ones(len(batch.y)) if batch.weight is None else batch.weight
        parts = {"slots": slots, "numbers": numbers, "y": batch.y.astype(np.int64)}
        return {
            f"{name} {part}": each for part, each in (parts | {"weight": weight.astype(np.float32)}).items()
        }

    def _logits(self, slots: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        # Fields × records × numbers, so that a step along the fields is one block of memory.
        tokens = self.arrays["vectors"].take(slots.T, axis=0)
        tokens += numbers.swapaxes(0, 1) @ self.arrays["slopes"].swapaxes(0, 1)
        values = self.sweep(tokens).swapaxes(0, 1).reshape(len(slots), self.dense()[0][0])
        for at in range(len(self.dense())):
            values = np.maximum(values, 0) if at else values
            values = values @ self.arrays[f"dense.{at}.weight"].T + self.arrays[f"dense.{at}.bias"]
        return values


class Shallow(Network):
    def hidden(self) -> list[int]:
        return [self.width]


class Deep(Network):
    def hidden(self) -> list[int]:
        return [2 * self.width, self.width, max(self.width // 2, 1)]


class Convolutional(Network):
    default_width = 12
    along = "convolution"

    def sweep_shapes(self) -> Shapes:
        return {"along.weight": (self.width, _TOKEN, 3), "along.bias": (self.width,)}

    def sweep(self, tokens: np.ndarray) -> np.ndarray:
        before, own, after = np.ascontiguousarray(self.arrays["along.weight"].T)
        sums = tokens @ own + self.arrays["along.bias"]
        sums[1:] += tokens[:-1] @ before
        sums[:-1] += tokens[1:] @ after
        # The dense layer takes them filter by filter.
        return np.maximum(sums, 0).T


class Recurrent(Network):
    default_width = 8
    along = "rnn"
    gates = 1

    def sweep_shapes(self) -> Shapes:
        size = self.gates * self.width
        weights = {"along.weight_ih_l0": (size, _TOKEN), "along.weight_hh_l0": (size, self.width)}
        return {**weights, "along.bias_ih_l0": (size,), "along.bias_hh_l0": (size,)}

    def sweep(self, tokens: np.ndarray) -> np.ndarray:
        weight, feedback, *biases = (self.arrays[name] for name in self.sweep_shapes())
        states = np.zeros((len(tokens) + 1, self.width, tokens.shape[1]), np.float32)
        memory, bias = np.zeros_like(states[0]), np.add(*biases)[:, None]
        for at, token in enumerate(tokens):
            states[at + 1], memory = self.step(weight @ token.T + feedback @ states[at] + bias, memory)
        return states[1:].swapaxes(1, 2)

    def step(self, sums: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.tanh(sums), memory


class LongMemory(Recurrent):
    along = "lstm"
    gates = 4

    def step(self, sums: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        let_in, keep, new, let_out = np.split(sums, 4)
        memory = _gate(keep) * memory + _gate(let_in) * np.tanh(new)
        return _gate(let_out) * np.tanh(memory), memory


def _gate(sums: np.ndarray) -> np.ndarray:
    """The logistic function, by way of NumPy's tanh, which is several times quicker than SciPy's expit."""
    return 0.5 + 0.5 * np.tanh(0.5 * sums)
