"""Feeds: the layers that turn a prediction into the decoder's next input during training."""
