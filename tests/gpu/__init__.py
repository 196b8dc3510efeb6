"""Tests of the plugin through its C interface. They need neither MXNet nor the Python package."""
