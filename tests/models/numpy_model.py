"""The model of docs/method.md, one sentence and one token at a time, without dropout."""

import numpy as np

from tests.helpers import softmax


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm_step(cell, x, hidden, memory):
    gates = x @ cell.kernel.numpy() + hidden @ cell.recurrent_kernel.numpy() + cell.bias.numpy()
    i, f, g, o = np.split(gates, 4)
    memory = sigmoid(f) * memory + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(memory), memory


def wrap(block, x, y):
    if not block.wrapped:
        return y
    total = x + y
    normal = (total - total.mean(-1, keepdims=True)) / np.sqrt(total.var(-1, keepdims=True) + 1e-5)
    return normal * block.gain.numpy() + block.shift.numpy()


def encode(model, source):
    table = model.get_layer("embedding").table.numpy()
    x = table[source] * table.shape[1] ** 0.5
    for block in model.get_layer("encoder").blocks:
        sides, finals = [], []
        ways = {"forward": [1], "reversed": [-1], "bidirectional": [1, -1]}[block.direction]
        for cell, way in zip(block.cells, ways, strict=True):
            state, outputs = (np.zeros(cell.units), np.zeros(cell.units)), []
            for vector in x[::way]:
                state = lstm_step(cell, vector, *state)
                outputs.append(state[0])
            sides.append(outputs[::way])
            finals.append(state[0])
        x = wrap(block, x, np.concatenate(sides, -1))
    return x, np.concatenate(finals)


def attend(block, x, memory):
    keys, values = memory @ block.key_kernel.numpy(), memory @ block.value_kernel.numpy()
    heads = zip(*(np.split(part, block.heads, -1) for part in (x, keys, values)), strict=True)
    return wrap(block, x, np.concatenate([softmax(k @ q / len(q) ** 0.5) @ v for q, k, v in heads]))


def token_losses(model, source, target, method=None, on_target=False):
    """With no `method`, the validation loss. Otherwise every token is self-fed."""
    memory, seed = encode(model, source)
    start, step = model.get_layer("start"), model.decoder.step
    if model.network.latent_size:
        dense = start.projection
        seed = np.split(seed @ dense.kernel.numpy() + dense.bias.numpy(), 2)[0]
    elif start.weights:
        seed = np.tanh(seed @ start.kernel.numpy() + start.bias.numpy())
    table = step.embedding.table.numpy()
    states, vector, losses = [(seed, 0 * seed) for _ in step.lstms], table[1], []
    for word in target:
        x = vector * len(vector) ** 0.5
        for i, block in enumerate(step.lstms):
            states[i] = lstm_step(block.cells[0], x, *states[i])
            x = wrap(block, x, states[i][0])
            if step.heads:
                x = attend(step.attentions[i], x, memory)
        if step.tie_embeddings:
            z = table @ x
        else:
            z = step.output_kernel.numpy() @ x + step.output_bias.numpy()
        z[0] = -np.inf
        if method == "m-weam":
            z[z <= (z[word] if on_target else z.max()) - 1] = -np.inf
        p, smoothing = softmax(z), 0.1 if method else 0
        kept = p[word] > 0
        losses.append(
            kept and -(1 - smoothing) * np.log(p[word]) - smoothing * np.log(p[p > 0]).mean()
        )
        forced = method in (None, "teacher-forcing")
        vector = table[word] if forced else softmax(z / (0.5 if method == "r-weam" else 1)) @ table
    return np.array(losses, float)
