"""Search and scoring from strings to strings, which Python and the exports both run."""
