"""Checks that need torch, which must not share a process with XGBoost. Prints each that holds."""

import numpy as np
import torch

from core.modelling.descent import Net, loss
from core.modelling.encoding import Coding, Encoder
from core.modelling.learners import LEARNERS
from core.modelling.learners.base import Task
from core.modelling.recipe import Recipe

numbers = [Coding(field=label, edges=(3, 9, 17), mean=8, spread=5) for label in ("hour", "Age", "Lanes")]
encoder = Encoder(codings=(Coding(field="Light", categories=(None, "Day", "Night")), *numbers))
x = encoder.invented(2500)
torch.manual_seed(0)
for name in ("mlp", "dnn", "cnn", "lstm", "rnn"):
    learner = LEARNERS[name].make(Task(encoder, 3, 1, Recipe(learner=name)))
    net = Net(learner.design()).eval().requires_grad_(False)
    for parameter in net.parameters():
        parameter *= 3
    learner.hold({key: each.numpy() for key, each in net.state_dict().items()})
    theirs = net(*map(torch.as_tensor, learner.inputs(x))).softmax(dim=1).numpy()
    assert theirs.std(axis=0).max() > 0.02
    assert np.allclose(learner.probabilities(x), theirs, rtol=0, atol=1e-5)
    print(name)

found = loss(torch.log(torch.tensor([[0.1, 0.9]])), torch.tensor([1]), torch.ones(1), focal=True)
assert np.isclose(float(found), -(0.1**2) * np.log(0.9), rtol=1e-4)
print("focal")
