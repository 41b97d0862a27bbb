"""The window. Installed, this package is `rtsep.gui`."""
