"""The part of a self-fed objective that turns a prediction into the next input."""
