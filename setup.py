"""Finds the packages. pyproject.toml can only find those that keep their folders' names."""

from setuptools import find_packages, setup

own = find_packages(include=["rtsep", "rtsep.*"])
window = [f"rtsep.{name}" for name in find_packages(include=["gui", "gui.*"])]
setup(packages=[*own, *window, "rtsep.shipped"])
