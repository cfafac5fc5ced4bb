#!/usr/bin/env bash
# Trains with no flags, and scores each test set once. Running it again carries on.
#
#     WEAM_DATA=DIR bash benchmarks/no_flags.sh TASK [FLAG...]
#
# TASK is low/LANGUAGE or medium/LANGUAGE of g2p-2021, compression, multi30k or iwslt14.
# With SPLIT=valid it scores the validation pairs, which is how to compare settings.
set -euo pipefail
task=$1 scored=${SPLIT:-test}
shift
out=${OUT:-runs/no-flags}/$task$(printf %s "$@")
mkdir -p "$out.data"

case $task in
low/* | medium/*)
    for split in train dev test; do
        cut -f1 "$WEAM_DATA/g2p-2021/${task}_$split.tsv" >"$out.data/${split/dev/valid}.src"
        cut -f2 "$WEAM_DATA/g2p-2021/${task}_$split.tsv" >"$out.data/${split/dev/valid}.tgt"
    done
    data=$out.data source=src target=tgt metrics=exact_match,token_error_rate
    ;;
compression) data=$WEAM_DATA/sentence-compression source=src target=tgt metrics=rouge ;;
multi30k) data=$WEAM_DATA/multi30k/tok source=de target=en metrics=bleu ;;
iwslt14) data=$WEAM_DATA/iwslt14-de-en source=de target=en metrics=bleu ;;
*) echo "Unknown task $task." >&2 && exit 2 ;;
esac

TIMEFORMAT="$task took %0R seconds, and %0U of the processor's."
time weam train --train "$data"/train.{$source,$target} --valid "$data"/valid.{$source,$target} --out "$out" "$@"
weam generate "$out" <"$data/$scored.$source" >"$out.data/$scored.out"
weam evaluate --hypotheses "$out.data/$scored.out" --references "$data/$scored.$target" \
    --metrics $metrics --tokenize none
