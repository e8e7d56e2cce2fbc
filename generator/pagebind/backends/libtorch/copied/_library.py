# pagebind copies this file into the packages that it generates. Do not edit a copy.
"""The package's shim over libtorch, which its first call loads."""

from pagebind_runtime.torch.libtorch import Library, NativeModule

library = Library(__package__, NativeModule)
