"""Running gates on trees, and hearing each test's result."""
