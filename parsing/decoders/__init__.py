"""From arc scores to trees, in numpy.

Every decoder takes `scores` [sentences, words, heads], padded, where `scores[s, i, j]` is the score
of word j as the head of word i and the diagonal is the score of i as the root; and `lengths`
[sentences]. It returns heads [sentences, words] counted from 0, with the root pointing at itself.
"""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.floating]
Indices = NDArray[np.intp]
