"""The read stage: Javadoc pages in, declarations out. It knows layouts, and no library."""

from pagebind.read.pages import Pages

__all__ = ["Pages"]
