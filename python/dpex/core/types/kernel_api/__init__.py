"""The types of what a launch passes to its kernel."""
