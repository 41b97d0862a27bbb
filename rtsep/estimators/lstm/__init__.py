"""The band-split LSTM: the neural mask estimator of the shipped presets."""
