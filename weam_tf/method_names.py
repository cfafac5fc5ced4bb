"""The names of the methods, apart from their code so that settings load without TensorFlow."""

_RISING = ("feed_rate", "feed_start", "feed_schedule")
# The settings that only some methods take. Flags and `Method.named` share these names.
SETTINGS_OF = {
    "teacher-forcing": (),
    "vae-rnnsearch": (),
    "weam": (),
    "r-weam": (),
    "m-weam": ("margin", "start_margin", "xi", "max_bundle", "loss"),
    "m-weam-tuned": ("margin", "feed_rate", "feed_dropout", "agreement"),
    "scheduled-sampling": (*_RISING, "feed_temperature"),
    "top-k": (*_RISING, "max_bundle"),
    "gumbel-softmax": (*_RISING, "feed_temperature"),
    "word-dropout": ("feed_rate",),
}
METHODS = tuple(SETTINGS_OF)
METHOD_SETTINGS = tuple(dict.fromkeys(name for names in SETTINGS_OF.values() for name in names))
DEFAULT_METHOD = "m-weam-tuned"
