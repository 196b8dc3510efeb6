"""`install` puts this folder on `sys.path`, which a process that is spawned inherits."""
