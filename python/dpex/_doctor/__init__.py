"""``python -m dpex doctor``. Only child processes load drivers, since those may crash or hang."""
