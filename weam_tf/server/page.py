"""The page for trying a model, and what it says about that model."""

import base64
import dataclasses
import hashlib
import importlib.resources
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

from starlette.responses import HTMLResponse

from weam_tf.answering.answerer import Answerer
from weam_tf.answering.word_models import CHARACTER_KINDS, MAX_ALPHABET
from weam_tf.base.ids import FIRST_WORD
from weam_tf.text.formats import reviews
from weam_tf.text.tags import OPENING, name_of

# An alignment is large, so the page's requests are smaller than others.
MAX_PAGE_TEXTS = 100
EXAMPLE_LETTERS = 5
ABOUT_ELEMENT = '<script type="application/json" id="about">{}</script>'


@dataclasses.dataclass(frozen=True)
class Description:
    """What the page says about a model. It holds no training text, not even single words.

    Attributes:
        task: Whole sentences on what the model reads and writes, and on its limit.
        tagged: Whether a source needs tags.
        of_words: Whether it is a word model.
        symbols: Its letters, its phones and its tags, by their headings.
        example: A source that is made of its letters, or `""` for a model of sentences.
    """

    task: str = "This is a SavedModel, so the page cannot show its alphabet or its alignments."
    tagged: bool = False
    of_words: bool = False
    symbols: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    example: str = ""

    @classmethod
    def of(cls, model: Answerer, running_text: bool) -> Self:
        """Describe a model, which reads whole sentences word by word if `running_text`."""
        source, target, of_words = model.source, model.target, model.is_word_model()
        spells = source.kind in CHARACTER_KINDS
        reads = "sentences" if running_text or not of_words else "words"
        writes = "sentences" if not of_words else "words"
        if of_words and target.kind not in CHARACTER_KINDS:
            writes = "symbols with spaces between them, such as their sounds"
        task = f"This model reads {reads}{' with tags' * source.tagged}, and writes {writes}. "
        task += f"It reads up to {model.max_source_length:,} {'letters' if spells else 'tokens'}"
        task += f" of each {'word' if running_text else 'line'}."

        letters = _symbols_of(source) if of_words and spells else []
        symbols = {
            "Letters": sorted(letters),
            "Tags": sorted(name_of(x) for x in source.vocabulary if x.startswith(OPENING)),
            "It writes": sorted(_symbols_of(target)) if of_words else [],
        }
        example = "".join([x for x in letters if x.isalpha()][:EXAMPLE_LETTERS])
        if source.tagged:
            example = f"{example}\t{source.tag_sets[0]}" if example and source.tag_sets else ""
        return cls(task, source.tagged, of_words, {k: x for k, x in symbols.items() if x}, example)


def page_of(description: Description, name: str) -> HTMLResponse:
    """Return the page, with a policy that allows only its own script and style."""
    page = importlib.resources.files(__package__).joinpath("page.html").read_text("utf-8")
    rules = ["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'"]
    for kind, content in re.findall(r"<(script|style)>(.*?)</\1>", page, re.S):
        digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
        rules.append(f"{kind}-src 'sha256-{digest}'")
    # With no `<` in it, the JSON cannot end its element.
    about = json.dumps(_about(description, name)).replace("<", r"\u003c")
    page = page.replace(ABOUT_ELEMENT, ABOUT_ELEMENT.format(about))
    return HTMLResponse(page, headers={"Content-Security-Policy": "; ".join(rules)})


def _about(description: Description, name: str) -> dict[str, Any]:
    """Return the values that the page's script reads."""
    line = "a text, a tab and its tags" if description.tagged else "one text"
    pair = [reviews.SOURCE, *[reviews.TAGS] * description.tagged, reviews.LISTED]
    is_review = description.of_words and not description.tagged
    return {
        **dataclasses.asdict(description),
        "name": name,
        "instruction": f"Type or paste up to {MAX_PAGE_TEXTS} lines, with {line} on each.",
        "headings": reviews.HEADINGS if is_review else [*pair, *reviews.HEADINGS[2:]],
        "needs_escape": reviews.NEEDS_ESCAPE,
    }


def _symbols_of(tokenizer: Any) -> list[str]:
    """Return a vocabulary without its tags, or nothing if it is too large to be an alphabet."""
    tokens = [x for x in tokenizer.vocabulary[FIRST_WORD:] if x.strip() and OPENING not in x]
    return tokens if len(tokens) <= MAX_ALPHABET else []
