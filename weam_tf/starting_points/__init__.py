"""What a new model starts from: a parent run, a pretrained checkpoint, word vectors or nothing."""
