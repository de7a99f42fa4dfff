"""The views as files: figures for print, and animations."""
