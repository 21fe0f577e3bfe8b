"""Compiles and launches kernels.

- ``decorators``, ``launching``, ``launchers``, ``arguments``: what Python calls. They do not load
  the frontend.
- ``meanings`` and what it imports: what the kernel API means to the tracer.
"""
