"""Switches that PyTorch programs set for their GPU. As in PyTorch without one, they change nothing."""

from types import SimpleNamespace

enabled = True
benchmark = False
deterministic = False
allow_tf32 = True
matmul = SimpleNamespace(allow_tf32=False)


def current_accelerator(check_available: bool = False) -> None:
    """None: there is only the CPU."""


def set_float32_matmul_precision(precision: str) -> None:
    """Permits a lower precision, which is never used."""
    if precision not in ("highest", "high", "medium"):
        raise ValueError(f"precision must be 'highest', 'high' or 'medium', got {precision!r}")


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Changes nothing: every operation is deterministic already."""
