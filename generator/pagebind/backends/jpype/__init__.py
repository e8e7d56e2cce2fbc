"""The `jpype` back end: any Java library, called in a JVM, with stubs from its pages."""
