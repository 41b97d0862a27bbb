"""How each shipped preset is made, from the folder that `presets.material` writes."""
