"""GradCon's autoencoder (Kwon et al., 2020). The decoder's gradients are written out, so no row needs its own pass."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from benchmark import Array, Context

HIDDEN, MOST_LATENT = 64, 16
BATCH, LEARNING_RATE = 64, 1e-3
TRAINING_WEIGHT, SCORING_WEIGHT = 0.03, 0.12
ROWS_AT_ONCE = 8_192
TINY = 1e-12


class Autoencoder:
    def __init__(self, width: int, rng: np.random.Generator) -> None:
        sizes = width, HIDDEN, min(max(width // 3, 1), MOST_LATENT), HIDDEN, width

        def uniform(inputs: int, *shape: int) -> Tensor:
            return torch.tensor(rng.uniform(-1, 1, shape) / np.sqrt(inputs), dtype=torch.float32, requires_grad=True)

        self.weights = [uniform(inputs, outputs, inputs) for inputs, outputs in pairwise(sizes)]
        self.biases = [uniform(inputs, outputs) for inputs, outputs in pairwise(sizes)]
        self.mean_gradients = [torch.zeros_like(weight) for weight in self.weights[2:]]

    def forward(self, steps: Tensor) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        """Each row's error, and for each decoder layer the two vectors whose outer product is that error's gradient."""
        first, second, third, fourth = zip(self.weights, self.biases, strict=True)
        linear = torch.nn.functional.linear
        latent = linear(linear(steps, *first).relu(), *second)
        hidden = linear(latent, *third).relu()
        miss = linear(hidden, *fourth) - steps
        at_output = miss * (2 / steps.shape[1])
        return miss.square().mean(dim=1), [(at_output @ fourth[0] * (hidden > 0), latent), (at_output, hidden)]

    def fit(self, steps: Array, updates: int, context: Context) -> None:
        optimiser = torch.optim.Adam([*self.weights, *self.biases], LEARNING_RATE, fused=True)
        for update in range(updates):
            context.progress(update / updates)
            errors, factors = self.forward(torch.from_numpy(steps[context.rng.integers(len(steps), size=BATCH)]))
            loss = errors.mean()
            for (above, below), mean in zip(factors, self.mean_gradients, strict=True):
                cosine = torch.cosine_similarity((above.T @ below).flatten(), mean.flatten(), dim=0, eps=TINY)
                loss = loss - TRAINING_WEIGHT / len(factors) * cosine
            optimiser.zero_grad()
            loss.backward()
            for mean, weight in zip(self.mean_gradients, self.weights[2:], strict=True):
                mean.lerp_(weight.grad, 1 / (update + 1))  # type: ignore[arg-type]
            optimiser.step()

    @torch.inference_mode()
    def score(self, steps: Array) -> Array:
        scores = []
        for part in torch.from_numpy(steps).split(ROWS_AT_ONCE):
            errors, factors = self.forward(part)
            cosines = [
                (above @ mean * below).sum(dim=1) / (above.norm(dim=1) * below.norm(dim=1) * mean.norm() + TINY)
                for (above, below), mean in zip(factors, self.mean_gradients, strict=True)
            ]
            scores.append(errors - SCORING_WEIGHT * torch.stack(cosines).mean(dim=0))
        return torch.cat(scores).numpy()
