"""From a change and its runs to a grade."""
