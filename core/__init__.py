"""Roadlens: everything that computes. The dashboard and the command line only show its results."""

__version__ = "1.1.0"
