#!/usr/bin/env bash
# Trains with no flags, and scores each test set once. Running it again carries on.
#
#     WEAM_DATA=DIR bash benchmarks/no_flags.sh TASK [FLAG...]
#
# TASK is compression, compression-500, e2e, multi30k or iwslt14.
# With SPLIT=valid it scores the validation pairs, which is how to compare settings.
set -euo pipefail
task=$1 scored=${SPLIT:-test}
shift
out=${OUT:-runs/no-flags}/$task$(printf %s "$@" | tr / -)

aligned() {
    train=("$WEAM_DATA/$1/train".{$2,$3}) valid=("$WEAM_DATA/$1/valid".{$2,$3})
    test=("$WEAM_DATA/$1/$scored".{$2,$3}) metrics=(--metrics $4 --tokenize none)
}
case $task in
compression) aligned sentence-compression src tgt rouge ;;
compression-500)
    aligned sentence-compression src tgt rouge
    mkdir -p "${out%/*}"
    for side in 0 1; do head -n 500 "${train[side]}" > "$out.$side" && train[side]=$out.$side; done
    ;;
e2e)
    train=("$WEAM_DATA/e2e/trainset.csv.gz") valid=("$WEAM_DATA/e2e/devset.csv.gz")
    test=("$WEAM_DATA/e2e/testset_w_refs.csv.gz") metrics=(--metrics bleu --lowercase)
    [[ $scored == test ]] || test=("${valid[@]}")
    ;;
multi30k) aligned multi30k/tok de en bleu ;;
iwslt14) aligned iwslt14-de-en de en bleu ;;
*) echo "Unknown task $task." >&2 && exit 2 ;;
esac

TIMEFORMAT="$task took %0R seconds, and %0U of the processor's."
time weam train --train "${train[@]}" --valid "${valid[@]}" --out "$out" "$@"
weam evaluate "$out" --test "${test[@]}" "${metrics[@]}"
