"""Singing voice separation, by repetition, sparsity or pitch."""
