"""A neural mask estimator: a small causal network of gated recurrent units (GRU)."""
