"""Another import path for `mxdgl.graph.transform`."""

from mxdgl.graph.transform import *  # noqa: F403
