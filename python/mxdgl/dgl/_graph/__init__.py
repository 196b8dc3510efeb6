"""The parts of `DGLGraph`. Each is a base class with the methods of one subject."""
