"""Writes build/reference from the docstrings of the public interface. `make docs` runs it."""

import importlib
from pathlib import Path

import pdoc

PARTS = ("", ".inference", ".evaluation", ".search", ".pretraining")
PARTS += (".experiments.compare", ".experiments.report", ".experiments.plots")
modules = [importlib.import_module(f"weam_tf{part}") for part in PARTS]
# Some modules load their names on first use, and pdoc sees only those that are loaded.
for module in modules:
    vars(module).update({name: getattr(module, name) for name in module.__all__})

pdoc.render.configure(docformat="google", show_source=False)
names = [module.__name__ for module in modules if module.__name__ != "weam_tf.search"]
pdoc.pdoc(*names, output_directory=Path("build/reference"))
