"""The consistency index that random judgments have, by the size of the matrix."""

from typing import Literal

RandomIndex = Literal["saaty-1980", "saaty-2005", "alonso-lamata", "donegan-dodd"]

# For sizes 3 to 15.
_TABLES: dict[RandomIndex, tuple[float, ...]] = {
    "saaty-1980": (0.58, 0.9, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49, 1.51, 1.54, 1.56, 1.57, 1.59),
    "saaty-2005": (0.52, 0.89, 1.11, 1.25, 1.35, 1.4, 1.45, 1.49, 1.52, 1.54, 1.56, 1.58, 1.59),
    "alonso-lamata": (0.5245, 0.8815, 1.1086, 1.2479, 1.3417, 1.4056, 1.4499,
                      1.4854, 1.5141, 1.5365, 1.5551, 1.5713, 1.5838),
    "donegan-dodd": (0.4914, 0.8286, 1.0591, 1.1797, 1.2519, 1.3171, 1.3733,
                     1.4055, 1.4213, 1.4497, 1.4643, 1.4822, 1.4969),
}  # fmt: skip


def random_index(size: int, table: RandomIndex = "saaty-1980") -> float:
    if size < 3:
        return 0.0
    if size <= 15:
        return _TABLES[table][size - 3]
    # Alonso and Lamata's (2006) fit to the mean λmax of random matrices.
    return (2.7699 * size - 4.3513 - size) / (size - 1)
