"""The classes that a package needs, from the pages, the jars and the JDK, as JPype presents them."""
