"""From a Dataset and a Recipe to a Model or a Comparison."""

import os

# OpenMP's threads spin while they wait for each other. On a busy computer that takes the cores from the one
# that they wait for, and training takes ten times as long. OpenMP reads these once, when it is loaded.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
