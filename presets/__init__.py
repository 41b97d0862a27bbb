"""The shipped presets. Installed, this package is `rtsep.shipped`."""
