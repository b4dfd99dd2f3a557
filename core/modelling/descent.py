"""Training a network with torch. Only `core.modelling.trainer` runs this, in a process of its own."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import nn

from core.modelling.trainer import receive, send

_MOST_EPOCHS = 60
_PATIENCE = 2
# An epoch of a few hundred records is too few steps to judge by.
_PATIENT_STEPS = 80
_FOCUS = 2
_ALONG: dict[str, Callable[[int, int], nn.Module]] = {
    "convolution": lambda into, out: nn.Conv1d(into, out, 3, padding=1),
    "rnn": lambda into, out: nn.RNN(into, out, batch_first=True),
    "lstm": lambda into, out: nn.LSTM(into, out, batch_first=True),
}


class Net(nn.Module):
    """What `core.modelling.learners.networks` evaluates, in a form that has gradients."""

    def __init__(self, design: dict[str, Any]) -> None:
        super().__init__()
        shapes, along = design["shapes"], design["along"]
        self.along = along and _ALONG[along](shapes["vectors"][1], design["width"])
        self.dense = nn.ModuleList(nn.Linear(into, out) for into, out in design["dense"])
        self.dropout = nn.Dropout(design["dropout"])
        self.vectors = nn.Parameter(0.1 * torch.randn(shapes["vectors"]))
        self.slopes = nn.Parameter(0.1 * torch.randn(shapes["slopes"]))

    def forward(self, slots: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
        values = self.vectors.index_select(0, slots.flatten().long()).unflatten(0, slots.shape)
        values = values + numbers[..., :1] * self.slopes[0] + numbers[..., 1:] * self.slopes[1]
        if isinstance(self.along, nn.Conv1d):
            values = self.along(values.transpose(1, 2)).relu()
        elif self.along:
            values = self.along(values)[0]
        *hidden, last = self.dense
        values = values.flatten(1)
        for layer in hidden:
            values = layer(values).relu()
        return last(self.dropout(values))


def loss(logits: torch.Tensor, y: torch.Tensor, weight: torch.Tensor, *, focal: bool) -> torch.Tensor:
    """Cross-entropy; the focal form (Lin et al. 2017) turns down records that are already easy."""
    each = nn.functional.cross_entropy(logits, y, reduction="none")
    return (weight * each * ((1 - torch.exp(-each)) ** _FOCUS if focal else 1)).mean()


def fit(design: dict[str, Any], records: dict[str, np.ndarray], after_epoch: Callable[[], None]) -> Net:
    """Train one network, stopping early on the records kept back."""
    torch.manual_seed(design["seed"])
    net, focal = Net(design), design["focal"]
    (slots, numbers, y, weight), check = (
        [torch.as_tensor(records[f"{name} {part}"]) for part in ("slots", "numbers", "y", "weight")]
        for name in ("train", "check")
    )
    # From the levels' shares, or on weak signals a random start would decide which level is picked.
    shares = torch.bincount(y, weight, net.dense[-1].out_features).clamp(min=1e-6)
    net.dense[-1].bias.data = (shares / shares.sum()).log()
    optimiser = torch.optim.AdamW(net.parameters(), design["rate"], fused=True)
    best, state, waited = np.inf, net.state_dict(), 0
    size = int(np.clip(len(y) / 30, 32, 512))
    patience = max(_PATIENCE, _PATIENT_STEPS * size // len(y))
    for _ in range(_MOST_EPOCHS):
        net.train()
        for rows in torch.randperm(len(y)).split(size):
            optimiser.zero_grad()
            loss(net(slots[rows], numbers[rows]), y[rows], weight[rows], focal=focal).backward()
            optimiser.step()
        net.eval()
        with torch.no_grad():
            logits = torch.cat(list(map(net, check[0].split(4096), check[1].split(4096), strict=True)))
        now = float(loss(logits, *check[2:], focal=focal))
        waited = 0 if now < best * 0.998 else waited + 1
        if now < best:
            best, state = now, deepcopy(net.state_dict())
        if waited == patience:
            break
        after_epoch()
    net.load_state_dict(state)
    return net


def _answer(requests: Any, answers: Any) -> None:
    design, records = receive(requests)
    try:
        # An empty message after each epoch fails once the parent is gone, and so ends a cancelled job's work.
        net = fit(design, records, lambda: send(answers, {}, {}))
    except (MemoryError, RuntimeError, ValueError) as error:
        send(answers, {"failure": " ".join(str(error).split())}, {})
    else:
        send(answers, {}, {name: each.numpy() for name, each in net.state_dict().items()})


def main() -> None:
    """Answer requests until the parent closes the pipe."""
    # Ctrl+C is for the parent, which then stops this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError), os.fdopen(os.dup(1), "wb") as answers:
        # Whatever a library prints must not get among the answers.
        os.dup2(2, 1)
        send(answers, {}, {})
        while True:
            _answer(sys.stdin.buffer, answers)


if __name__ == "__main__":
    main()
