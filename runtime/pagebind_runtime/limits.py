"""The errors for what PyTorch has and penlight does not."""

_PAGE = "docs/limits.md lists what penlight leaves out of PyTorch, and what to use instead"


def missing_name(owner: str, name: str) -> AttributeError:
    """The error for `__getattr__` to raise; `owner` reads like "module 'penlight.nn'"."""
    return AttributeError(f"{owner} has no attribute {name!r}; {_PAGE}")


def unsupported(feature: str) -> NotImplementedError:
    return NotImplementedError(f"{feature} is not supported; {_PAGE}")
