"""Two-pass separation with a preset: draft the stems, then filter the mixture by the draft."""
