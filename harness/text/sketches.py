"""How alike texts are, by the share of their character n-grams that they have in common."""

from dataclasses import dataclass

import numpy as np

from harness.core.arrays import Array, divide
from harness.core.compiled import kernel
from harness.text.tokens import unspaced

_OPENING = 140  # characters: enough to recognise a text by, while more would set every bit of its sketch
_BITS, _BATCH = 10, 10_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Sketches:
    bits: Array
    sizes: Array

    @staticmethod
    def of(texts: list[str], gram: int) -> "Sketches":
        batches = ([text[:_OPENING] for text in texts[at : at + _BATCH]] for at in range(0, len(texts), _BATCH))
        bits = np.concatenate([_sketch(each.ids, each.bounds, gram) for each in map(unspaced().characters, batches)])
        return Sketches(bits, _ones(bits))

    def __len__(self) -> int:
        return len(self.sizes)

    def likeness(self, own: slice | int, other: "Sketches", theirs: slice = slice(None)) -> Array:
        """Of its texts and the other's, in step; or of one of its texts and each of the other's."""
        shared = _ones(self.bits[own] & other.bits[theirs])
        return divide(shared, self.sizes[own] + other.sizes[theirs] - shared, 0)


def _ones(bits: Array) -> Array:
    return np.einsum("...w->...", np.bitwise_count(bits), dtype=np.uint16)


@kernel
def _sketch(ids: Array, bounds: Array, gram: int) -> Array:
    """Each text's character n-grams as a set of bits."""
    bits = np.zeros((len(bounds) - 1, (1 << _BITS) // 64), np.uint64)
    window = (np.uint64(1) << np.uint64(16 * gram)) - np.uint64(1)
    for text in range(len(bits)):
        recent, row = np.uint64(0), bits[text]
        for token in ids[bounds[text] : bounds[text + 1]]:
            recent = ((recent << np.uint64(16)) | np.uint64(token)) & window
            bit = (recent * _MIXER) >> np.uint64(64 - _BITS)
            row[bit >> np.uint64(6)] |= np.uint64(1) << (bit & np.uint64(63))
    return bits
