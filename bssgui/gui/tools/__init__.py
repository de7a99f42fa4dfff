"""The strips of tools that open across the window."""
