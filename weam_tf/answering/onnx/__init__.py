"""Answers from an ONNX export. Nothing here needs TensorFlow.

An export in format 2 is a folder of these files.

- `weam_onnx.json` is the manifest, whose keys are listed below.
- `source.json` and `target.json` hold a tokenizer's `kind`, `vocabulary` and `config`, and its
  `case`, `turkic`, `tagged` and `prompt`.
- `forward-*.onnx` and `backward-*.onnx` are the graphs of each direction that the model has, in
  opset 18. `weights.bin` holds their large tensors.
- `lexicon.jsonl` exists only with `--lexicon`. It has a line `[source, [[answer, share], ...]]` for
  each source. The lines are sorted by their bytes, so that a source is found without parsing the
  others. Format 1 has one object in `lexicon.json` instead.
- `lexicon-aliases.jsonl` is the same for other spellings of those sources, which are tried second.

The manifest has these keys.

- `format_version` is 2.
- `files` has the size and the CRC-32 of each other file.
- `checksum` is the CRC-32 of the other keys, as JSON with sorted keys. Release 0.3.0 wrote none.
- `directions` has the `name` of each, how many `contexts` it has, and whether it `broadcasts`.
- `options` has the search options that differ from the usual ones.
- `max_source_length` limits a source. `length_counts` has training's counts as rows of
  `[source length, target length, pairs]`, which set an output's limit.
- `never` lists the ids that no output may hold, and `blank` those that show nothing.
- `spare_ids` is how many ids after the vocabulary's stand for a source's unknown tokens, in the
  order of their first use.
- `attends` says whether there is an `attend` graph.
- `sizes` has the number of values that a hypothesis holds, which bounds a batch.
- `layout` has the training file's columns, by which a file of test pairs is read.
- `quantized`, `weights` and `origin` are shown by `weam info`.

Each direction has these graphs.

- `encode` takes `source`, int32 `[batch, time]` and padded with 0, and `length`, the most steps.
  It returns `context_0` and so on, and `state_0` and so on.
- `select` takes `sentences`, the rows to keep or repeat, and the contexts. It returns the contexts
  of those rows.
- `step` takes `ids`, the last ones written, the states and the contexts. It returns the
  `log_probabilities` of the next id, and the next states.
- `attend` is `step` with the further output `attention`.

Id 0 is padding, 1 both starts and ends an output, and 2 is unknown. `ids` and the states lead with
the batch axis. If the direction broadcasts, `step` wants an axis for the beam before that, on all
but the contexts. A backward direction reads and writes its ids in reverse. A quantised export uses
one operation of ONNX Runtime's own, `MatMulIntegerToFloat`.
"""
