import support  # noqa: F401  (nose reads no conftest.py)
