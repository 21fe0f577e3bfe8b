"""The programs behind tools/dev."""
