import re

from tests.helpers import ROOT

ROWS = [["cli"], ["experiments"], ["training"], ["inference"], ["models"]]
GROUND = ["layers", "search", "data", "evaluation"]


def test_each_folder_imports_only_from_the_rows_below_it():
    height = {name: -row for row, names in enumerate([*ROWS, GROUND]) for name in names}
    for path in (ROOT / "weam_tf").glob("*/*.py"):
        folder = path.parent.name
        imported = set(re.findall(r"^\s*(?:from|import) weam_tf\.(\w+)", path.read_text(), re.M))
        above = {name for name in imported & set(height) if height[name] >= height[folder]}
        assert above <= {folder}, path
