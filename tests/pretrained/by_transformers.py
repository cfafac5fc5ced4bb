"""What `transformers` makes of a checkpoint. It runs in a process of its own, without TensorFlow.

python -m tests.pretrained.by_transformers              writes the tiny checkpoints again
python -m tests.pretrained.by_transformers NAME FILE    writes its answers for any model
"""

import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import sentencepiece
import tokenizers
import torch
import transformers

from tests.pretrained.checkpoints import ANSWERS, LONGEST, PAIRS, TINY, TOKENISED, UNFORCED_ANSWERS

TEXT = [*(text for pair in PAIRS for text in pair), "null eins zwei drei vier fünf sechs sieben"]
TEXT += ["zero one two three four five six seven eight nine acht neun", "A B N V : ; ( ) 1 2"]
T5 = {"d_model": 12, "d_kv": 4, "num_heads": 2, "d_ff": 10, "num_layers": 2}
T5 |= {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 12}
T5 |= {"decoder_start_token_id": 0}
GATED = {**T5, "feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}


def answers(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32).eval()
    ids = [tokenizer(text, add_special_tokens=False).input_ids for text in TOKENISED]
    found = {"ids": json.dumps(ids)}
    forced_id = model.generation_config.forced_bos_token_id
    forced = int(forced_id is not None)
    for number, (source, target) in enumerate(PAIRS):
        inputs = tokenizer(source, text_target=target, return_tensors="pt")
        if model.config.model_type == "bart" and not forced:
            inputs["labels"] = inputs["labels"][:, 1:].contiguous()  # without <s>
        found[f"logits_{number}"] = model(**inputs).logits[0, forced:].detach().numpy()
    # Our search never writes padding or a row that has no token, and never ends at once.
    plain = transformers.GenerationConfig(
        **{x: getattr(model.config, x) for x in ("decoder_start_token_id", "eos_token_id")},
        max_new_tokens=LONGEST + forced,
        min_new_tokens=1 + forced,
        forced_bos_token_id=forced_id,
        pad_token_id=tokenizer.pad_token_id,
        suppress_tokens=[tokenizer.pad_token_id, *range(len(tokenizer), model.config.vocab_size)],
    )
    model.generation_config = plain
    inputs = tokenizer([source for source, _ in PAIRS], padding=True, return_tensors="pt")
    written = model.generate(**inputs)
    texts = tokenizer.batch_decode(written, skip_special_tokens=True)
    return {**found, "greedy": written[:, 1 + forced :].numpy(), "texts": texts}


def unigram():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT * 3), model_writer=model, vocab_size=90, hard_vocab_limit=False,
        normalization_rule_name="identity", pad_id=0, eos_id=1, unk_id=2, bos_id=-1, minloglevel=2,
    )  # fmt: skip
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), [
        (pieces.id_to_piece(i), pieces.get_score(i)) for i in range(len(pieces))
    ]


def byte_pairs():
    learner = tokenizers.ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    learner.train_from_iterator(TEXT + ["aaaaaaa aaa"] * 9, 330, 1, False, special)
    model = json.loads(learner.to_str())["model"]
    return transformers.BartTokenizer(
        vocab=model["vocab"], merges=list(map(tuple, model["merges"]))
    )


def write(name, config, tokenizer=None, dtype=torch.float16, **saving):
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if getattr(config, "is_gated_act", False):
        model.lm_head.weight = torch.nn.Parameter(torch.zeros_like(model.shared.weight))
    for key, weight in model.state_dict().items():
        weight.normal_(1.0 * ("norm" in key and "weight" in key), 0.4)
    if name == "byt5":  # our search lets no output begin with many blank bytes
        model.lm_head.weight.data[3 : 3 + ord("!")] = 0
    shutil.rmtree(folder := TINY / name, ignore_errors=True)
    model.to(dtype).save_pretrained(folder, **saving)
    (folder / "generation_config.json").unlink()
    if tokenizer is not None:
        tokenizer.save_pretrained(folder)
        for path in folder.glob("*token*.json"):
            path.write_text(json.dumps(json.loads(path.read_text()), ensure_ascii=False))
    return folder


def write_tiny():
    torch.manual_seed(0)
    proto, pieces = unigram()
    sentinels = [(f"<extra_id_{number}>", 0.0) for number in (1, 0)]
    tokenizer = transformers.T5Tokenizer(vocab=pieces + sentinels, extra_ids=2)
    write("t5", transformers.T5Config(vocab_size=len(tokenizer) + 3, **T5), tokenizer)

    config = transformers.MT5Config(vocab_size=len(pieces), num_decoder_layers=1, **GATED)
    folder = write("mt5", config, dtype=torch.bfloat16, max_shard_size="6KB")
    (folder / "spiece.model").write_bytes(proto)
    (folder / "tokenizer_config.json").write_text('{"extra_ids": 0}')

    config = transformers.T5Config(vocab_size=259, **GATED)
    write("byt5", config, transformers.ByT5Tokenizer(extra_ids=0))

    tokenizer = byte_pairs()
    halves = {"layers": 2, "attention_heads": 2, "ffn_dim": 10}
    halves = {f"{side}_{name}": x for side in ("encoder", "decoder") for name, x in halves.items()}
    config = transformers.BartConfig(
        vocab_size=len(tokenizer), d_model=8, max_position_embeddings=128, **halves
    )
    folder = write("bart", config, tokenizer)
    np.savez_compressed(folder / UNFORCED_ANSWERS, **answers(folder))
    (folder / "generation_config.json").write_text('{"forced_bos_token_id": 0}\n')
    for folder in TINY.iterdir():
        np.savez_compressed(folder / ANSWERS, **answers(folder))


if __name__ == "__main__":
    if sys.argv[1:]:
        np.savez(Path(sys.argv[2]), **answers(sys.argv[1]))
    else:
        write_tiny()
