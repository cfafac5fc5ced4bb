import tensorflow as tf


def top_words(logits: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    return tf.math.top_k(logits, k)
