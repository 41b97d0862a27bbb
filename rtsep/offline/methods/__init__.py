"""Methods that need no preset. Each file is the method of its name; `_*.py` are shared parts.

Listing the methods imports them all, so they `import scipy`, whose parts load on first use.
"""
