"""Builds the wheel, and checks both ways of installing dpex."""
