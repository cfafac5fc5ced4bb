"""Work across whole runs: `compare`, the report and its plots."""
