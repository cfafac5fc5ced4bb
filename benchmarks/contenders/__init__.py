"""One module for each kind of process that `turns.race` starts."""
