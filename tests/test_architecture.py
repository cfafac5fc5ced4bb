"""The layout that docs/architecture.md shows, read from that page. No file is exempt."""

import ast
import re
import sys

import pytest

from tests.helpers import ROOT, run

LIBRARY = ROOT / "weam_tf"
FILES = sorted(LIBRARY.rglob("*.py"))
ABOVE, BELOW = (
    [re.findall(r"`(\w+)/`", cell) for cell in re.findall(r"^\| (`\w+/`[^|]*)\|", part, re.M)]
    for part in (ROOT / "docs/architecture.md").read_text().split("**No TensorFlow below**")
)
# The package's own few modules stand above every folder.
ROWS = [["__init__", "__main__", "quiet"], *ABOVE, *BELOW]
DEPTH = {name: depth for depth, row in enumerate(ROWS) for name in row}
PRIVATE_MODULE = LIBRARY / "ops/private.py"


def part_of(path):
    return path.relative_to(LIBRARY).parts[0].removesuffix(".py")


def names_used(source):
    """All that the code imports, anywhere and in any way, and reaches through `weam_tf.`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and re.fullmatch(r"weam_tf\.[\w.:]+", str(node.value)):
            yield from [node.value] * (node.value != "weam_tf.json")


def parts_used(source):
    """The package itself hands on names from every folder, so only the top row may import it."""
    names = [name.split(".") for name in names_used(source)]
    parts = {name[1] if name[1:] else "__init__" for name in names if name[0] == "weam_tf"}
    return {part if part in DEPTH else "__init__" for part in parts - {"__version__"}}


def test_every_way_of_importing_is_seen():
    source = """if True:
        import weam_tf.cli.main
        from weam_tf import load, runs
        def later():
            from weam_tf.models.method import Method
            resolve_name("weam_tf.inference.export.saved_model:write")
    """
    assert parts_used(source) == {"cli", "__init__", "runs", "models", "inference"}


def test_each_folder_imports_only_from_the_rows_below_it():
    assert set(map(part_of, FILES)) == set(DEPTH)
    for path in FILES:
        own = part_of(path)
        above = {part for part in parts_used(path.read_text()) if DEPTH[part] <= DEPTH[own]}
        assert above <= {own}, path


def test_runs_import_no_concrete_network():
    """Each family has a folder in `networks/`. `Seq2Seq` is the LSTM's model."""
    families = [path.parent.name for path in LIBRARY.glob("networks/*/family.py")]
    concrete = re.compile(rf"weam_tf\.networks\.({'|'.join(families)})\b|.*\bSeq2Seq$")
    assert concrete.match("weam_tf.networks.transducer.family.TRANSDUCER")
    for path in LIBRARY.glob("runs/**/*.py"):
        assert not list(filter(concrete.match, names_used(path.read_text()))), path


def promises_no_tensorflow(path):
    docstring = " ".join((ast.get_docstring(ast.parse(path.read_text())) or "").split())
    return re.search("(without|needs no) TensorFlow", docstring)


def test_nothing_under_the_line_imports_tensorflow_or_keras():
    paths = [path for path in FILES if any(part_of(path) in row for row in BELOW)]
    for path in paths:
        assert not [x for x in names_used(path.read_text()) if re.match("tensorflow|keras", x)]
    # Nor does anything that they import, or any module whose docstring makes the same promise.
    promising = [path for path in FILES if promises_no_tensorflow(path) and path not in paths]
    assert len(promising) > 15
    paths += promising
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = run([sys.executable, "-c", script]).stdout.split()
    assert "weam_tf.text.pairs" in loaded and not {"tensorflow", "keras"} & set(loaded)


@pytest.mark.parametrize(
    "code",
    [
        "assert len(weam_tf.data.read_pairs('a.tsv')) == 2",
        "assert not main(['evaluate', '--hypotheses', 'a.txt', '--references', 'a.txt'])",
    ],
)
def test_reading_and_scoring_load_no_tensorflow(code, tmp_path):
    (tmp_path / "a.tsv").write_text("a\tb\nc\td\n")
    (tmp_path / "a.txt").write_text("a b\n")
    script = f"import sys, weam_tf; from weam_tf.cli.main import main; {code}; print(*sys.modules)"
    loaded = run([sys.executable, "-c", script], cwd=tmp_path).stdout.split()
    assert not {"tensorflow", "keras"} & set(loaded)


def private_names(path, ours):
    tree = ast.parse(source := path.read_text())
    inner = r"keras\.src|tensorflow\.(python|compiler|core)"
    found = {name for name in names_used(source) if re.match(inner, name)}
    attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    return found | {x for x in attributes if re.match(r"_[a-z]|__internal__", x) and x not in ours}


def test_only_one_module_uses_private_names_of_tensorflow_or_keras():
    import keras

    theirs = set(dir(keras.Sequential([keras.Input([1]), keras.layers.Dense(1)])))
    others = [
        path for path in FILES if path != PRIVATE_MODULE and DEPTH[part_of(path)] <= len(ABOVE)
    ]
    text = "".join(path.read_text() for path in others)
    defined = set(re.findall(r"(?:def |self\.|^    )(_[a-z]\w*)[(:, ]", text, re.M))
    assert defined & theirs == set()
    ours = defined | {"_replace", "_asdict", "_fields", "_option_string_actions"}
    for path in others:
        assert private_names(path, ours) == set(), path
    assert {"_value", "__internal__"} < private_names(PRIVATE_MODULE, ours)
