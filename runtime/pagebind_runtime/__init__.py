"""Hand-written support for generated packages. Internal: programs import the generated package."""

ABI = 3


def require_abi(expected: int, package: str) -> None:
    """Refuse to load a package that was generated for another version of this runtime."""
    if expected != ABI:
        raise ImportError(
            f"{package} was generated for runtime ABI {expected}, but the installed pagebind has ABI {ABI}; "
            "run `pagebind generate` again"
        )
