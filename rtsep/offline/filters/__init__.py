"""Wiener filters for whole signals: plain, anisotropic and consistent."""
