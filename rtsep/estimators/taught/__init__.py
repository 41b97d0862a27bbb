"""The teachable network: NMF on the bases of examples, sharpened by a band-split LSTM."""
