"""The paper's model in PyTorch, for batches without padding: the baseline of the benchmarks.

It uses `nn.LSTM` wherever the inputs are known beforehand, fused losses and fused Adam.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

END = 1
SMOOTHING = 0.1
SAMPLES = 32


class TorchSeq2Seq(nn.Module):
    def __init__(
        self, words: int, method: str, width: int = 256, layers: int = 3, dropout: float = 0.3
    ) -> None:
        super().__init__()
        self.method, self.width, self.dropout = method, width, dropout
        self.feed_rate, self.target_anchor_rate, self.temperature = 0.5, 0.5, 0.75
        self.margin, self.max_bundle = 1.0, 4
        self.uniform: Callable[..., Tensor] = torch.rand

        def stack(make: Callable[[], nn.Module]) -> nn.ModuleList:
            return nn.ModuleList(make() for _ in range(layers))

        self.source_table = nn.Parameter(torch.randn(words, width) * width**-0.5)
        self.table = nn.Parameter(torch.randn(words, width) * width**-0.5)
        self.encoder = stack(lambda: nn.LSTM(width, width // 2, bidirectional=True))
        self.latent = nn.Linear(width, 2 * width)
        recurrent = nn.LSTM if method == "teacher-forcing" else nn.LSTMCell
        self.decoder = stack(lambda: recurrent(width, width))
        self.keys = stack(lambda: nn.Linear(width, width, bias=False))
        self.values = stack(lambda: nn.Linear(width, width, bias=False))
        self.encoder_norms = stack(lambda: nn.LayerNorm(width))
        self.decoder_norms = stack(lambda: nn.LayerNorm(width))
        self.attention_norms = stack(lambda: nn.LayerNorm(width))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """The objective for time-major ids."""
        x = functional.embedding(source, self.source_table) * self.width**0.5
        for lstm, norm in zip(self.encoder, self.encoder_norms, strict=True):
            y, (final, _) = lstm(x)
            x = self.wrap(norm, x, y)
        mean, log_variance = self.latent(torch.cat([*final], -1)).float().chunk(2, -1)
        seed = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        kl = (mean**2 + log_variance.exp() - log_variance - 1).sum() / 2

        memory = x.transpose(0, 1).contiguous()
        keys = [(layer(memory) * self.width**-0.5).transpose(1, 2) for layer in self.keys]
        values = [layer(memory) for layer in self.values]
        previous = torch.cat([torch.full_like(target[:1], END), target])
        gold = functional.embedding(previous, self.table)
        run = self.forced_loss if self.method == "teacher-forcing" else self.self_fed_loss
        # Padding, id 0, is never predicted: the output layer is the table without that row.
        return (run(gold, target - 1, seed, keys, values) + kl) / target.numel()

    def wrap(self, norm: nn.Module, x: Tensor, y: Tensor) -> Tensor:
        return norm(x + functional.dropout(y, self.dropout, self.training))

    def attend(self, layer: int, x: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return self.wrap(self.attention_norms[layer], x, (x @ keys).softmax(-1) @ values)

    def forced_loss(
        self, gold: Tensor, target: Tensor, seed: Tensor, keys: list[Tensor], values: list[Tensor]
    ) -> Tensor:
        x = gold[:-1] * self.width**0.5
        for i, lstm in enumerate(self.decoder):
            y, _ = lstm(x, (seed[None], torch.zeros_like(seed[None])))
            x = self.wrap(self.decoder_norms[i], x, y)
            x = self.attend(i, x.transpose(0, 1), keys[i], values[i]).transpose(0, 1)
        return _full_loss(functional.linear(x.flatten(0, 1), self.table[1:]), target.flatten())

    def self_fed_loss(
        self, gold: Tensor, target: Tensor, seed: Tensor, keys: list[Tensor], values: list[Tensor]
    ) -> Tensor:
        table = self.table[1:]
        states = [(seed, torch.zeros_like(seed)) for _ in self.decoder]
        coins = torch.rand(2, *target.shape, 1, device=target.device)
        self_fed, on_target = coins[0] < self.feed_rate, coins[1] < self.target_anchor_rate
        vector, *following = gold.unbind()
        losses = []
        for t, words in enumerate(target):
            x = vector * self.width**0.5
            for i, cell in enumerate(self.decoder):
                states[i] = cell(x, states[i])
                x = self.wrap(self.decoder_norms[i], x, states[i][0])
                x = self.attend(i, x[:, None], keys[i], values[i])[:, 0]
            if self.method == "m-weam-capped":
                loss, bundle = self.capped_feed(x, words, table, on_target[t])
            else:
                logits = functional.linear(x, table).float()
                loss, bundle = self.feed(logits, words, table, on_target[t])
            vector = torch.where(self_fed[t], bundle, following[t])
            losses.append(loss)
        return torch.stack(losses).sum()

    def feed(
        self, logits: Tensor, words: Tensor, table: Tensor, on_target: Tensor
    ) -> tuple[Tensor, Tensor]:
        """One position's summed loss, and its bundle."""
        if self.method in ("weam", "r-weam"):
            tempered = logits / self.temperature if self.method == "r-weam" else logits
            return _full_loss(logits, words), tempered.softmax(-1) @ table
        loss, log_p = self.margin_loss(logits, words, on_target)
        # Softmax, not exp(log_p): exp is slow where it underflows.
        return loss, log_p.softmax(-1) @ table

    def capped_feed(
        self, x: Tensor, words: Tensor, table: Tensor, on_target: Tensor
    ) -> tuple[Tensor, Tensor]:
        """As `feed`, over the target, the likeliest words and a log-uniform sample only."""
        with torch.no_grad():
            best = functional.linear(x, table).topk(self.max_bundle).indices
            size = len(self.table)
            drawn = (size ** self.uniform(len(x), SAMPLES, device=x.device)).floor()
            counts = math.log(size) / (SAMPLES * (1 / drawn).log1p())
            sure, sample = torch.cat([words[:, None], best], -1), drawn.long() - 1
            is_target = best == words[:, None]
            is_new = (sample[..., None] != sure[:, None]).all(-1)
            counts = torch.cat(
                [functional.pad(~is_target, (1, 0), value=True), counts * is_new], -1
            )
            is_fed = functional.pad(~is_target, (1, SAMPLES))
            is_fed[:, 0] = is_target.any(-1)
        # Sparse gradients spare a zero matrix of the table's size at every position.
        vectors = functional.embedding(torch.cat([sure, sample], -1) + 1, self.table, sparse=True)
        logits = (vectors @ x[..., None])[..., 0].float()
        with torch.no_grad():
            threshold = torch.where(on_target, logits[:, :1], logits.amax(-1, True)) - self.margin
            kept = logits > threshold
            counts = counts * kept
        mean = (counts * logits).sum(-1) / counts.sum(-1)
        loss = (logits + counts.log()).logsumexp(-1) - (1 - SMOOTHING) * logits[:, 0]
        weights = logits.masked_fill(~(is_fed & kept), -1e9).softmax(-1)
        loss = torch.where(kept[:, 0], loss - SMOOTHING * mean, 0)
        return loss.sum(), (weights[:, None] @ vectors)[:, 0]

    def margin_loss(
        self, logits: Tensor, words: Tensor, on_target: Tensor
    ) -> tuple[Tensor, Tensor]:
        """One position's summed margin loss, and the log-probabilities within the bundles."""
        with torch.no_grad():
            wanted = logits.gather(-1, words[:, None])
            threshold = torch.where(on_target, wanted, logits.amax(-1, keepdim=True)) - self.margin
        kept = logits > threshold
        log_p = torch.where(kept, logits, -1e9).log_softmax(-1)
        share = kept.to(log_p.dtype)
        spread = (log_p * share).sum(-1) / share.sum(-1)
        loss = (1 - SMOOTHING) * functional.nll_loss(log_p, words, reduction="none")
        return torch.where((wanted > threshold)[:, 0], loss - SMOOTHING * spread, 0).sum(), log_p


def _full_loss(logits: Tensor, words: Tensor) -> Tensor:
    return functional.cross_entropy(logits, words, reduction="sum", label_smoothing=SMOOTHING)


def training_step(
    words: int, method: str, batch: int, length: int, device: str = "cpu", half: bool = False
) -> Callable[[], float]:
    """A function that takes one whole step on a fixed random batch, and waits for it."""
    torch.manual_seed(0)
    torch.backends.mkldnn.enabled = not half  # oneDNN has no float16 LSTM on most CPUs
    model = TorchSeq2Seq(words, method).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-6, fused=True)
    scaler = torch.amp.GradScaler(device, enabled=half)
    source, target = torch.randint(3, words, (2, length, batch), device=device)

    def step() -> float:
        optimizer.zero_grad()
        with torch.autocast(device, torch.float16, enabled=half):
            loss = model(source, target)
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        scaler.step(optimizer)
        scaler.update()
        return float(loss.detach())

    return step
