"""What the tests share. Nothing here needs pytest, so that nose can run the operator tests."""

import mxdgl  # noqa: F401  (on Python 3.12, MXNet imports only after it)
