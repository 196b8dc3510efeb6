"""The names by which pickles of release 0.1.0 refer to a sparse optimiser's rule."""

from mxdgl._storage import OptimizerKind, UpdateRule

Kind, Rule = OptimizerKind, UpdateRule
