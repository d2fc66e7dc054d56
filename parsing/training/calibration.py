"""Choose the temperature at which an arc's confidence best predicts that it is right."""

from dataclasses import replace

import numpy as np

from gumun.parsing.inputs.batches import pad
from gumun.parsing.prediction import Predictor
from gumun.parsing.training.dataset import Gold

TEMPERATURES = (2 ** (np.arange(-8, 13) / 4)).round(2).tolist()


def calibrate(predictor: Predictor, dev: Gold) -> Predictor:
    """The predictor with the temperature of least log loss on dev. Its trees stay the same."""
    candidates = [replace(predictor, temperature=temperature) for temperature in TEMPERATURES]
    losses = np.zeros(len(candidates))
    for numbers, scores, lengths, _ in predictor.scored(dev.examples):
        heads = predictor.decode(scores, lengths)
        right = heads == pad([dev.heads[number] for number in numbers])
        shares = np.stack([candidate.weigh(scores, lengths, heads) for candidate in candidates])
        words = np.arange(heads.shape[1]) < lengths[:, None]
        losses -= np.log(np.where(right, shares, 1 - shares).clip(1e-6))[:, words].sum(1)
    return candidates[losses.argmin()]
