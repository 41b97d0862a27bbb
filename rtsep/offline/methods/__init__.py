"""Blind source separation: methods that need no preset, in a folder for each family.

Each file in those is the method of its name; `_*.py` are shared parts.

Listing the methods imports them all, so they `import scipy`, whose parts load on first use.
"""
