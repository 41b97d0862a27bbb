"""Non-negative matrix factorisation (NMF): frame by frame on fixed bases, and in batch."""
