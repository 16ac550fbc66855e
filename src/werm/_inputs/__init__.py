"""Settings, the sample, and reading its table."""
