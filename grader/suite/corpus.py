"""What every training run shares: a list of words as examples, the loss, and sampling."""

import random
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from grader.errors import GraderError

Examples = tuple[np.ndarray, np.ndarray]
FEWEST_WORDS = 10
MOST_SYMBOLS = 1000
CHUNK = 1024  # rows evaluated at once, which keeps them in the processor's cache


class Corpus:
    """Words split 80/10/10. Symbol 0, written as a full stop, starts and ends each word."""

    def __init__(self, text: str, context: int) -> None:
        words = [word for line in text.splitlines() if (word := line.strip())]
        self.context = context
        self.symbols = [".", *sorted(set("".join(words)))]
        if len(words) < FEWEST_WORDS:
            raise GraderError(f"Training needs {FEWEST_WORDS} words or more, one on each line.")
        if len(self.symbols) > MOST_SYMBOLS:
            raise GraderError(f"The words use more than {MOST_SYMBOLS} different characters.")
        random.Random(42).shuffle(words)  # the split behind the published losses
        first, second = int(0.8 * len(words)), int(0.9 * len(words))
        self.train = self._examples(words[:first])
        self.validation = self._examples(words[first:second])

    def _examples(self, words: list[str]) -> Examples:
        numbers = {ord(symbol): number for number, symbol in enumerate(self.symbols) if number}
        numbers[ord("\n")] = 0
        gap = "\n" * self.context
        stream = (gap + gap.join(words) + "\n").translate(numbers).encode("utf-16-le")
        codes = np.frombuffer(stream, "<u2").astype(np.uint8 if len(numbers) < 256 else np.int64)
        windows = np.lib.stride_tricks.sliding_window_view(codes, self.context + 1)
        # Keep the windows that predict a letter, or the end of a word straight after one.
        windows = windows[(windows[:, -1] != 0) | (windows[:, -2] != 0)]
        return windows[:, :-1].copy(), windows[:, -1].copy()

    def sample(self, predict: Callable[..., Any], count: int, seed: int) -> list[str]:
        rng, words = np.random.default_rng(seed), []
        for _ in range(count):
            codes = [0] * self.context
            while len(codes) < self.context + 40:
                logits = predict(np.array([codes[-self.context :]]))[0]
                if not (code := int(np.argmax(logits + rng.gumbel(size=len(logits))))):
                    break
                codes.append(code)
            words.append("".join(self.symbols[code] for code in codes[self.context :]))
        return words


corpus_of = lru_cache(maxsize=4)(Corpus)


def mean_loss(predict: Callable[..., Any], examples: Examples, rows: int | None = None) -> float:
    x, y = (part[:rows] for part in examples)
    total = 0.0
    for start in range(0, len(x), CHUNK):
        logits = predict(x[start : start + CHUNK].astype(np.int64))
        logits = logits - logits.max(axis=1, keepdims=True)
        chosen = logits[np.arange(len(logits)), y[start : start + CHUNK]]
        total += float((np.log(np.exp(logits).sum(axis=1)) - chosen).sum(dtype=np.float64))
    return total / len(x)
