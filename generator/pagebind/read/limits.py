"""The largest input that is read. Each limit is well above real use; docs/pages.md lists them."""

PAGE_BYTES = 64 * 2**20
PAGES_PER_PATH = 100_000
JAR_BYTES = 4 * 2**30  # of pages, once unpacked
NESTING = 32  # of type arguments and annotation values
NAME_LENGTH = 1000
