"""A package, so that its conftest does not shadow that of the command line's tests."""
