"""A quick stand-in for the sentence encoder's network. `conftest.py` puts it in place for every test."""

import re
import zlib
from functools import cache

import numpy as np

from creditbench.text.encoder import MOST_TOKENS, WIDTH, load_network

REAL_LOADER = load_network


@cache
def _direction(word):
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(WIDTH)


def _words(text):
    return re.findall(r"\w+", text.lower())


class BagOfWords:
    """Each word has a fixed random direction, and a text is their sum. `seen` lists the texts that it was given."""

    def __init__(self):
        self.seen = []

    def vectors(self, texts):
        self.seen += texts
        sums = [sum(map(_direction, _words(text)[:MOST_TOKENS]), _direction("")) for text in texts]
        return [(each / np.linalg.norm(each)).astype(np.float32) for each in sums]

    def are_cut(self, texts):
        return [len(_words(text)) > MOST_TOKENS for text in texts]
