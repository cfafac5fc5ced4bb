import re

from tests.helpers import ROOT

ROWS = ["cli", "experiments", "training", "inference", "models", "objectives", "networks", "layers"]
GROUND = ["gradients", "search", "data", "evaluation"]
LIBRARY = ROOT / "weam_tf"


def test_each_folder_imports_only_from_the_rows_below_it():
    height = {name: -row for row, name in enumerate(ROWS)} | dict.fromkeys(GROUND, -len(ROWS))
    # That one file only gathers the public names.
    for path in set(LIBRARY.glob("*/**/*.py")) - {LIBRARY / "layers/__init__.py"}:
        folder = path.relative_to(LIBRARY).parts[0]
        imported = set(re.findall(r"^\s*(?:from|import) weam_tf\.(\w+)", path.read_text(), re.M))
        above = {name for name in imported & set(height) if height[name] >= height[folder]}
        assert above <= {folder}, path
