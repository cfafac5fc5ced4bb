"""What a run starts from: its files, pairs, vocabularies, teacher and parent."""
