"""The `cffi` back end: JavaCPP's presets of C libraries, compiled against the installed headers."""
