"""Checks a package's stubs, as they are on disk, against its pages and against its jars in a JVM."""
