"""Pages as HTML: a module for each layout, and what they share."""
