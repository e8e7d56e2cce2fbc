"""Pages as text, which marks nothing: declarations are found by trying the parser where one could start."""
