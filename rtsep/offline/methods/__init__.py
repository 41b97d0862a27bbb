"""Methods that need no preset. Each file is the method of its name; `_*.py` are shared parts."""
