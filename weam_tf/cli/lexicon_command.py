"""`weam lexicon`: writes the lexicon of a text's words, or a table of words to review."""

import argparse
import sys

from weam_tf.answering.kaldi import FORMATS
from weam_tf.answering.text_lexicon import check_review_size, write_lexicon, write_review
from weam_tf.base.errors import InputError
from weam_tf.cli.console import counting
from weam_tf.cli.inference_commands import define_lexicon, define_runs, lexicon_pairs, load_runs
from weam_tf.text.lines import encodings_for
from weam_tf.text.transcripts import read_transcripts


def define_lexicon_command(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `weam lexicon`."""
    define_runs(parser, count=1)
    parser.add_argument("texts", nargs="+", metavar="TEXT", help="a text file, or a folder of them")
    define_lexicon(parser, encoding=False)
    text = "the encoding of all files, or of the texts and then of each lexicon"
    parser.add_argument("--encoding", default="utf-8", metavar="NAME[,NAME]", help=text)
    text = "lines of word, tab and answer; lexiconp adds probabilities (default: lexicon)"
    parser.add_argument("--format", choices=FORMATS, help=text)
    text = "the model's answers for each word (default: 1)"
    parser.add_argument("--n-best", type=int, metavar="N", help=text)
    text = "write only the words that --lexicon lacks"
    parser.add_argument("--missing", action="store_true", help=text)
    text = "write the N missing words that are most worth checking, as a table for a spreadsheet"
    parser.add_argument("--review", type=int, metavar="N", help=text)


def run_lexicon(arguments: argparse.Namespace) -> None:
    """Write a lexicon of the words in text files to stdout."""
    given = {"format": arguments.format, "n_best": arguments.n_best}
    options = {name: value for name, value in given.items() if value is not None}
    if arguments.review is not None:
        check_review_size(arguments.review)
        if options:
            raise InputError("--review writes its own table, so it takes no --format or --n-best.")
    encoding, *of_lexicons = encodings_for(1 + len(arguments.lexicon), arguments.encoding)
    texts = read_transcripts(*arguments.texts, encoding=encoding)
    model = load_runs(arguments, lexicon_pairs(arguments, ",".join(of_lexicons)))
    if arguments.missing and not model.lexicon:
        raise InputError("--missing needs a lexicon to compare with. Give it with --lexicon.")
    if arguments.review:
        write_review(model, texts, sys.stdout, arguments.review, progress=counting)
    else:
        options["missing"] = arguments.missing
        write_lexicon(model, texts, sys.stdout, progress=counting, **options)


COMMANDS = {"lexicon": (define_lexicon_command, run_lexicon)}
