"""From a sentence to the arrays that a network reads, the same in training and parsing."""
