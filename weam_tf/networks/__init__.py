"""The `Network` contract, its adapter to search, and our LSTM network with its blocks."""
