"""Looking a recording over, and bringing separate recorders into step."""
