"""`weam check`: cross-validation, for an honest score and for finding wrong pairs."""
