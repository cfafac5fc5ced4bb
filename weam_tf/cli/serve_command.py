"""`weam serve`: loads a model or a SavedModel, and answers over HTTP."""

import argparse
import dataclasses
import re
from pathlib import Path
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.base.memory import collect_often, share_one_heap
from weam_tf.cli.inference_commands import (
    define_lexicon,
    define_runs,
    lexicon_pairs,
    load_runs,
    running_text_options,
    search_options,
)
from weam_tf.settings.flags import add_flags
from weam_tf.settings.search import RunningTextOptions, SearchOptions
from weam_tf.storage.model_file import saved_model_in


def define_serve(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `weam serve`."""
    define_runs(parser)
    text = "(default: 127.0.0.1, which only this machine can reach)"
    parser.add_argument("--host", default="127.0.0.1", help=text)
    text = "(default: 8501; 0 takes a free one)"
    parser.add_argument("--port", type=int, default=8501, metavar="N", help=text)
    parser.add_argument("--name", default="model", help="in /v1/models/NAME (default: model)")
    text = "let this web page's scripts call the server, as in http://localhost:3000; repeatable"
    parser.add_argument("--allow-origin", action="append", default=[], metavar="ORIGIN", help=text)
    text = "the example that the page offers (default: a word made of the model's letters)"
    parser.add_argument("--example", metavar="TEXT", help=text)
    define_lexicon(parser)
    add_flags(parser, SearchOptions, leave_out=["seed"])
    add_flags(parser, RunningTextOptions)


def run_serve(arguments: argparse.Namespace) -> None:
    """Answer over HTTP as TF Serving does, with a page to try the model on."""
    from weam_tf.server.listening import bound, serve
    from weam_tf.server.origins import origin_of

    if not re.fullmatch(r"\w[\w.-]*", arguments.name, re.ASCII):
        raise InputError("--name may hold letters, digits, dots, dashes and underscores.")
    if not 0 <= arguments.port < 2**16:
        raise InputError("--port must be from 0 to 65535.")
    options, running_text = search_options(arguments), running_text_options(arguments)
    origins = list(map(origin_of, arguments.allow_origin))
    share_one_heap()
    with bound(arguments.host, arguments.port) as listener:  # before the slow loading
        served = _served(arguments, options, running_text)
        if arguments.example is not None:
            description = dataclasses.replace(served.description, example=arguments.example)
            served = served._replace(description=description)
        collect_often()
        serve(served, arguments.name, listener, origins)


def _served(
    arguments: argparse.Namespace, options: dict[str, Any], running_text: dict[str, Any]
) -> Any:
    if arguments.language or not (saved := saved_model_in(Path(arguments.runs[0]))):
        from weam_tf.server.signatures import served_from

        model = load_runs(arguments, lexicon_pairs(arguments, arguments.encoding))
        return served_from(model, options | running_text)
    if running_text:
        raise InputError(
            "A SavedModel takes no --word-separator or --preserve-punctuation. Serve the run or an "
            "ONNX export."
        )
    if options or arguments.lexicon or arguments.fast or arguments.runs[1:]:
        raise InputError(
            "A SavedModel's search, lexicon and members are fixed. Give them to weam export."
        )
    from weam_tf.inference.export import serving

    return serving.served_from(saved)


COMMANDS = {"serve": (define_serve, run_serve)}
