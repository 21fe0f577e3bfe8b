"""Traces draws, from dpex's generator and from NumPy's. Only the frontend imports this."""
