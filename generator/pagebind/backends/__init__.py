"""Back ends decide where a package's calls go. Each is a folder behind `protocol`, listed in `registry`."""
