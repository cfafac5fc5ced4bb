"""The config and weight names of BART, as `transformers` saves them."""

from collections.abc import Mapping
from typing import Any

from weam_tf.base.errors import InputError
from weam_tf.networks.pretrained.shape import Shape, Weight, matrix, vector

LEARNING_RATE = 1e-4  # the default for fine-tuning a checkpoint
# The number of unused rows at the start of BART's table of position embeddings.
UNUSED_POSITIONS = 2


def shape_of(config: Mapping[str, Any]) -> Shape:
    """Return the `Shape` that a BART's `config.json` describes."""
    for name in ("attention_heads", "ffn_dim"):
        if config[f"encoder_{name}"] != config[f"decoder_{name}"]:
            raise InputError(f"A BART whose two halves differ in {name} is not supported.")
    width, heads = config["d_model"], config["encoder_attention_heads"]
    return Shape(
        "bart",
        width=width,
        heads=heads,
        head_width=width // heads,
        hidden=config["encoder_ffn_dim"],
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        activation=config.get("activation_function", "gelu"),
        epsilon=1e-5,
        input_scale=width**0.5 if config.get("scale_embedding") else 1.0,
        score_scale=(width // heads) ** -0.5,
        positions=config["max_position_embeddings"],
    )


def source_opening(config: Mapping[str, Any]) -> list[int]:
    """Return the checkpoint's ids that come before a source."""
    return [config.get("bos_token_id", 0)]


def decoder_start(config: Mapping[str, Any]) -> int:
    """Return the checkpoint's id of the decoder's first input."""
    return config.get("decoder_start_token_id", 2)


def weights(shape: Shape, side: str) -> dict[str, Weight]:
    """Map the name of each weight of the encoder or decoder to its place in the checkpoint."""
    width, table = shape.width, f"{side}.embed_positions.weight"
    found = {"positions": Weight((shape.positions, width), [table], skipped_rows=UNUSED_POSITIONS)}

    def dense(name: str, rows: int, columns: int, *theirs: str) -> None:
        found[name] = matrix(rows, columns, *theirs)
        found[f"{name}_bias"] = vector(columns, "bias", *theirs)

    def norm(name: str, theirs: str) -> None:
        found[f"{name}_scale"] = vector(width, "weight", theirs)
        found[f"{name}_offset"] = vector(width, "bias", theirs)

    norm("outer", f"{side}.layernorm_embedding")
    for layer in range(shape.layers(side)):
        at = f"{side}.layers.{layer}"
        dense(f"{layer}_own_in", width, width, *(f"{at}.self_attn.{x}_proj" for x in "qkv"))
        dense(f"{layer}_own_out", width, width, f"{at}.self_attn.out_proj")
        norm(f"{layer}_own", f"{at}.self_attn_layer_norm")
        dense(f"{layer}_feed_in", width, shape.hidden, f"{at}.fc1")
        dense(f"{layer}_feed_out", shape.hidden, width, f"{at}.fc2")
        norm(f"{layer}_feed", f"{at}.final_layer_norm")
        if side == "decoder":
            dense(f"{layer}_cross_in", width, width, f"{at}.encoder_attn.q_proj")
            dense(f"{layer}_memory", width, width, *(f"{at}.encoder_attn.{x}_proj" for x in "kv"))
            dense(f"{layer}_cross_out", width, width, f"{at}.encoder_attn.out_proj")
            norm(f"{layer}_cross", f"{at}.encoder_attn_layer_norm")
    return found
