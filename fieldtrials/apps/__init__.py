"""One module per application, each exporting a Trial subclass named App."""
