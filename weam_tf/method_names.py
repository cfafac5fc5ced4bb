"""The names of the methods, apart from their code so that settings load without TensorFlow."""

METHODS = ("teacher-forcing", "vae-rnnsearch", "weam", "r-weam", "m-weam")
DEFAULT_METHOD = "m-weam"
