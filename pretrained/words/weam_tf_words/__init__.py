"""The pretrained model for words. weam_tf reads it from `words.npz`, beside this file."""
