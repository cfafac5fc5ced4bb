"""Pretraining one model on many lexicons, and saving it for `--pretrained`."""
