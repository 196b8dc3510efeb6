"""Another import path for `mxdgl.graph.convert`."""

from mxdgl.graph.convert import *  # noqa: F403
