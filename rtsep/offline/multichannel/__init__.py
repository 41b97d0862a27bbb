"""Spatial covariances of whole signals, for the methods that go by position and for presets."""
