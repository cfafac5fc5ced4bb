"""The `Network` contract, ensembles, and a folder for each family of networks."""
