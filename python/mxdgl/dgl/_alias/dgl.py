"""What `import dgl` finds in a spawned process. It replaces itself by `mxdgl.dgl`."""

import sys

from mxdgl.dgl import install

if __name__ == "dgl":
    del sys.modules[__name__]
    install()
