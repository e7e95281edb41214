"""From wildfire video to a trustworthy smoke dataset and a detector.

Each command of the `smoke-data` program is a function here. Names load on first use, so that work on datasets
never waits for torch.
"""

import lazy_loader

# `__init__.pyi` lists the names, for this loader and for type checkers alike.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
