"""The package's version. Import fails unless the plugin was built as the same one."""

__version__ = "0.2.0"
