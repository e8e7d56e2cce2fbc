"""NumPy without floating-point warnings: in PyTorch, infinities and NaN are ordinary results."""

import contextvars

import numpy as np

_context = contextvars.Context()
_context.run(np.seterr, all="ignore")

# `quiet().run(np.log, x)` costs a tenth of `with np.errstate(...)`. A context can be entered only once at a
# time, so every use takes a copy.
quiet = _context.copy
