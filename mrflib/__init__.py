"""Models and inference for the course on Markov random fields.

Everything is a cost: P(x) is proportional to exp(-E(x) / T), each edge counts once,
``+inf`` forbids, and labels are 0 ... K-1. The public names are listed in ``__init__.pyi``;
each is imported on first use, so that ``import mrflib`` is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
