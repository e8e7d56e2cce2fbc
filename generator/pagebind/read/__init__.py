"""The read stage: Javadoc pages in, declarations out. It knows nothing of JavaCPP or PyTorch."""

from pagebind.read.pages import Pages

__all__ = ["Pages"]
