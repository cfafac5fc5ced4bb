"""`MODEL FILE BEAM FOLDER`: in 8 bits, with a batch on each core."""

import sys

import ctranslate2
from transformers import AutoTokenizer

from benchmarks.t5_race import PROMPT, SENTENCES, lines
from benchmarks.turns import take_turns
from weam_tf.base.limits import cores

name, path, beam, folder = sys.argv[1:]
ctranslate2.converters.TransformersConverter(name).convert(folder, quantization="int8")
model = ctranslate2.Translator(folder, compute_type="int8", inter_threads=cores(), intra_threads=1)
tokenizer = AutoTokenizer.from_pretrained(name)
texts = [f"{PROMPT} {text}" for text in lines(path)[:SENTENCES]]


def outputs() -> list[str]:
    tokens = list(map(tokenizer.convert_ids_to_tokens, tokenizer(texts).input_ids))
    found = model.translate_batch(tokens, beam_size=int(beam), max_batch_size=32)
    ids = [tokenizer.convert_tokens_to_ids(each.hypotheses[0]) for each in found]
    return tokenizer.batch_decode(ids, skip_special_tokens=True)


take_turns(lambda: len(outputs()), outputs=outputs())
