"""The same as `our_t5`, in a plain loop with sorted batches and a fused optimizer."""

import random
import sys
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.t5_race import BATCH, PARTS, PROMPT, SENTENCES, lines
from benchmarks.turns import end_turn, take_turns
from weam_tf.networks.pretrained import family, t5

WARM_UP = 0.04
tokenizer = AutoTokenizer.from_pretrained(sys.argv[2])


def generate(model: Any, texts: list[str], beam: int) -> list[str]:
    order = sorted(texts, key=len)
    found: dict[str, str] = {}
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        inputs = tokenizer(batch, padding=True, return_tensors="pt")
        most = 2 * inputs.input_ids.shape[1] + 10
        ids = model.eval().generate(
            **inputs,
            num_beams=beam,
            max_new_tokens=most,
            **{"early_stopping": True} if beam > 1 else {},
        )
        found.update(zip(batch, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True))
    return [found[text] for text in texts]


def batches_of(folder: str) -> list[list[tuple[list[int], list[int]]]]:
    sides = (tokenizer(lines(f"{folder}/train.{side}")).input_ids for side in ("src", "tgt"))
    batches: list[Any] = [[]]
    for pair in sorted(zip(*sides, strict=True), key=lambda x: (len(x[1]) // 3, len(x[0]))):
        batches[-1].append(pair)
        if (
            len(batches[-1]) * max(len(y) for _, y in batches[-1])
            >= family.TABLE.rows["batch_tokens"][0]
        ):
            batches.append([])
    random.Random(0).shuffle(batches)
    return list(filter(None, batches))


def train(name: str, folder: str, precision: str) -> None:
    model = AutoModelForSeq2SeqLM.from_pretrained(
        name, dropout_rate=family.TABLE.rows["dropout"][0]
    )
    model.shared.requires_grad_(False)
    batches, weights = batches_of(folder), [x for x in model.parameters() if x.requires_grad]
    adam, steps = torch.optim.Adam(weights, t5.LEARNING_RATE, fused=True), len(batches)
    rate = torch.optim.lr_scheduler.LambdaLR(
        adam, lambda step: min((step + 1) / (WARM_UP * steps), 1, 2 * (1 - step / steps))
    )
    pairs = 0
    for part in range(PARTS):
        for batch in batches[part::PARTS]:
            source, target = (
                torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, side)), True, padding)
                for side, padding in zip(zip(*batch, strict=True), (0, -100), strict=True)
            )
            with torch.autocast("cpu", enabled=precision != "float32"):
                loss = model.train()(source, source != 0, labels=target).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1, foreach=True)
            adam.step()
            rate.step()
            adam.zero_grad()
            pairs += len(batch)
        end_turn(pairs)
        end_turn(0, outputs=generate(model, lines(f"{folder}/valid.src"), 1))


def decode(name: str, path: str, beam: str) -> None:
    model = AutoModelForSeq2SeqLM.from_pretrained(name)
    texts = [f"{PROMPT} {text}" for text in lines(path)[:SENTENCES]]
    outputs = generate(model, texts, int(beam))
    take_turns(lambda: len(generate(model, texts, int(beam))), outputs=outputs)


{"train": train, "decode": decode}[sys.argv[1]](*sys.argv[2:])
