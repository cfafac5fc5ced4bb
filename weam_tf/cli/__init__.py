"""The `weam` command. It parses, calls the library and prints."""
