"""What a change does, as far as its text can tell. Nothing here runs anything."""
