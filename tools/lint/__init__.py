"""Formats and checks the project's C++ and Python."""
