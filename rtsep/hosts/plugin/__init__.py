"""Native plugins, made from the compiled engine."""
