"""Terminal output and the HTML report. Whatever came from a user or an agent passes `text.printable`."""
