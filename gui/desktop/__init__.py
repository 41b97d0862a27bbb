"""Living on a desktop: starting at login, a launcher, and one window at a time."""
