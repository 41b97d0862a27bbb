"""What tells sources apart in a stream: NMF, neural mask networks, DUET and AuxIVA."""
