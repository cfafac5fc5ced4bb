#!/usr/bin/env bash
# Runs the paper's recipes at a small size, on corpora that stand in for the paper's.
#   WEAM_DATA=DIR bash benchmarks/stand_ins.sh METHOD [iwslt14 en-vi compression self-dialogue lccc]
set -euo pipefail
method=$1
shift
bin=${BIN:-.venv/bin}
work=runs/stand-ins

recipe() {
    "$bin/python" "recipes/$1.py" --data "$2" --epochs "$3" --method "$method" --width 128 \
        --layers 1 --dropout 0.15 --learning-rate 0.003 --precision mixed_bfloat16 \
        --out "$work/$name/$method"
}

tokenize() {
    "$bin/sacremoses" --quiet tokenize --xml-escape | tr '[:upper:]' '[:lower:]'
}

for name in ${@:-iwslt14 en-vi compression self-dialogue lccc}; do
    data=$work/$name/data
    mkdir -p "$data"
    case $name in
    iwslt14)
        recipe translate_iwslt14 "$WEAM_DATA/iwslt14-de-en" 6
        ;;
    en-vi) # Only the two small sets are at hand, so it trains on the validation set.
        for side in en vi; do
            cp "$WEAM_DATA"/iwslt15-en-vi/tst201[23].$side "$data"
            cp "$data/tst2012.$side" "$data/train.$side"
        done
        recipe translate_iwslt15 "$data" 10
        ;;
    compression)
        for file in {train,valid,test}.{src,tgt}; do
            tokenize <"$WEAM_DATA/sentence-compression/$file" | tr 0-9 '#' >"$data/${file/valid/dev}.txt"
        done
        recipe summarize_gigaword "$data" 10
        ;;
    self-dialogue)
        gzip -dc "$WEAM_DATA/self-dialogue/train.src.gz" | tokenize >"$data/post.txt"
        gzip -dc "$WEAM_DATA/self-dialogue/train.tgt.gz" | tokenize >"$data/response.txt"
        recipe reply_stc "$data" 5
        ;;
    lccc)
        cat "$WEAM_DATA"/lccc/{train,valid}.src >"$data/post.txt"
        cat "$WEAM_DATA"/lccc/{train,valid}.tgt >"$data/response.txt"
        recipe reply_stc "$data" 20
        ;;
    *)
        echo "Unknown stand-in: $name" >&2
        exit 2
        ;;
    esac
done
