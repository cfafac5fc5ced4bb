"""Checks the PyTorch baseline against our model, with the same weights."""

import numpy as np
import tensorflow as tf
import torch

from benchmarks import shapes
from benchmarks.keras_model import compiled_model, random_batch
from benchmarks.torch_model import SAMPLES, TorchSeq2Seq
from weam_tf.objectives import sparse_bundle


def copy_lstm(cell, lstm, suffix):
    for name, value in [
        ("weight_ih", cell.kernel),
        ("weight_hh", cell.recurrent_kernel),
        ("bias_ih", cell.bias),
        ("bias_hh", 0 * cell.bias),
    ]:
        getattr(lstm, name + suffix).data = torch.tensor(value.numpy().T.copy())


batch = random_batch(20, 3, 4)
# Both models draw the sparse loss's sample from these numbers.
UNIFORM = np.random.default_rng(0).random((3, SAMPLES), np.float32)
for method in shapes.METHODS:
    ours = compiled_model(20, 20, method, width=8, layers=2, dropout=0.0)
    theirs = TorchSeq2Seq(20, method, width=8, layers=2, dropout=0.0)
    theirs.feed_rate = theirs.target_anchor_rate = 1.0
    for name, (variable, _) in ours.schedules().items():
        variable.assign(getattr(theirs, name))
    ours.get_layer("start").projection.bias.assign([0.0] * 8 + [-40.0] * 8)  # no noise to speak of
    step, dense = ours.decoder.step, ours.get_layer("start").projection
    for target, value in [
        (theirs.source_table, ours.get_layer("embedding").table.numpy()),
        (theirs.table, step.embedding.table.numpy()),
        (theirs.latent.weight, dense.kernel.numpy().T),
        (theirs.latent.bias, dense.bias.numpy()),
    ]:
        target.data = torch.tensor(value.copy())
    for i, block in enumerate(ours.get_layer("encoder").blocks):
        copy_lstm(block.cells[0], theirs.encoder[i], "_l0")
        copy_lstm(block.cells[1], theirs.encoder[i], "_l0_reverse")
        copy_lstm(step.lstms[i].cells[0], theirs.decoder[i], "_l0" * (method == "teacher-forcing"))
        theirs.keys[i].weight.data = torch.tensor(step.attentions[i].key_kernel.numpy().T)
        theirs.values[i].weight.data = torch.tensor(step.attentions[i].value_kernel.numpy().T)
        theirs.decoder_norms[i].weight.data = torch.tensor(step.lstms[i].gain.numpy())
    if method == "m-weam-capped":
        theirs.uniform = lambda *_, **__: torch.tensor(UNIFORM)
        sparse_bundle.uniform = lambda *_: tf.constant(UNIFORM)
    gradients, outputs = ours.gradients(batch)
    loss = theirs(*(torch.tensor(ids.T).long() for ids in batch.values()))
    loss.backward()
    np.testing.assert_allclose(
        (np.sum(outputs["loss"]) + np.sum(outputs["kl"])) / 12, loss.item(), 1e-5
    )
    for table, other in [
        (step.embedding.table, theirs.table),
        (ours.get_layer("embedding").table, theirs.source_table),
    ]:
        place = [w is table for w in ours.trainable_weights].index(True)
        np.testing.assert_allclose(gradients[place], other.grad, atol=1e-4)
    print(method, "agrees")
