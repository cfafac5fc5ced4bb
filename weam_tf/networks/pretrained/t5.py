"""The config and weight names of T5, flan-t5, mT5 and ByT5, as `transformers` saves them."""

from collections.abc import Mapping
from typing import Any

from weam_tf.networks.pretrained.shape import Shape, Weight, matrix, vector

LEARNING_RATE = 1e-3  # the default for fine-tuning a checkpoint


def shape_of(config: Mapping[str, Any]) -> Shape:
    """Return the `Shape` that a T5's `config.json` describes."""
    original = config["model_type"] == "t5"
    feed_forward = config.get("feed_forward_proj", "relu" if original else "gated-gelu")
    # Only the original T5 scales its outputs. Older configs mark it by its tied embeddings.
    scales = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    return Shape(
        "t5",
        width=config["d_model"],
        heads=config["num_heads"],
        head_width=config["d_kv"],
        hidden=config["d_ff"],
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
        activation=feed_forward.replace("gated-gelu", "gelu_new").removeprefix("gated-"),
        epsilon=config.get("layer_norm_epsilon", 1e-6),
        gated=feed_forward.startswith("gated-"),
        normalises_first=True,
        output_scale=config["d_model"] ** -0.5 if original and scales else 1.0,
        ranges=config.get("relative_attention_num_buckets", 32),
        farthest=config.get("relative_attention_max_distance", 128),
    )


def source_opening(config: Mapping[str, Any]) -> list[int]:
    """Return the ids that come before a source. T5 has none."""
    return []


def decoder_start(config: Mapping[str, Any]) -> int:
    """Return the checkpoint's id of the decoder's first input."""
    return config.get("decoder_start_token_id") or 0


def weights(shape: Shape, side: str) -> dict[str, Weight]:
    """Map the name of each weight of the encoder or decoder to its place in the checkpoint."""
    width, inner = shape.width, shape.heads * shape.head_width
    distances = f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
    found = {
        "distances": Weight((shape.ranges, shape.heads), [distances]),
        "outer_scale": vector(width, "weight", f"{side}.final_layer_norm"),
    }
    blocks = ["own", "feed"] if side == "encoder" else ["own", "cross", "feed"]
    for layer in range(shape.layers(side)):
        at = {name: f"{side}.block.{layer}.layer.{place}" for place, name in enumerate(blocks)}
        own, feed = f"{at['own']}.SelfAttention", f"{at['feed']}.DenseReluDense"
        inputs = [f"{feed}.wi_0", f"{feed}.wi_1"] if shape.gated else [f"{feed}.wi"]
        parts = {
            "own_in": matrix(width, inner, f"{own}.q", f"{own}.k", f"{own}.v"),
            "own_out": matrix(inner, width, f"{own}.o"),
            "feed_in": matrix(width, shape.hidden, *inputs),
            "feed_out": matrix(shape.hidden, width, f"{feed}.wo"),
            **{f"{name}_scale": vector(width, "weight", f"{at[name]}.layer_norm") for name in at},
        }
        if "cross" in at:
            cross = f"{at['cross']}.EncDecAttention"
            parts["cross_in"] = matrix(width, inner, f"{cross}.q")
            parts["memory"] = matrix(width, inner, f"{cross}.k", f"{cross}.v")
            parts["cross_out"] = matrix(inner, width, f"{cross}.o")
        found.update({f"{layer}_{name}": weight for name, weight in parts.items()})
    return found
