import support  # noqa: F401  (imports mxdgl before any test imports MXNet)
