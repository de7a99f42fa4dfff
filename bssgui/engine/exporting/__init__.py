"""Writing a result: tracks, who spoke when, and arrays."""
