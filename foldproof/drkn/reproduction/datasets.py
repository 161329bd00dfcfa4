"""The paper's data sets as plain data: what its Table 1 prints, and what the files hold.

This module needs no extra.
"""

from dataclasses import dataclass
from typing import NamedTuple

_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
_LIBSVM = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/binary"

COVTYPE_SAMPLE = 100_000
"""The paper draws this many of covtype's rows at random."""


class Shape(NamedTuple):
    """A row of Table 1."""

    features: int
    train: int
    test: int


@dataclass(frozen=True)
class Dataset:
    """One data set. `features` and `rows` (one count a file) are those of the publisher's files.

    With `published_split`, the first file is for training and the second for testing. Otherwise
    the files are pooled and split at random. Columns count from 1.
    """

    printed: Shape | None
    features: int
    rows: tuple[int, ...]
    urls: tuple[str, ...]
    credit: str
    label: int | None = None
    drop: tuple[int, ...] = ()
    published_split: bool = False

    @property
    def counted(self) -> Shape:
        """Table 1's row as the data and the paper's own rule for splitting give it."""
        return self.shape(self.features, self.rows)

    @property
    def large(self) -> bool:
        """Whether a reproduction caps it: sensorless and covtype."""
        return self.counted.train > 10_000

    def shape(self, features: int, rows: tuple[int, ...]) -> Shape:
        """The paper's rule: a published split, or else 70/30 with the test part rounded up."""
        if self.published_split:
            return Shape(features, *rows)
        total = min(sum(rows), COVTYPE_SAMPLE)
        return Shape(features, 7 * total // 10, total - 7 * total // 10)


PAPER_SETS = {
    "svmguide1": Dataset(
        Shape(4, 3090, 400), 4, (3089, 4000), (f"{_LIBSVM}/svmguide1", f"{_LIBSVM}/svmguide1.t"),
        "Hsu, Chang and Lin (2003), from Jan Conrad; LIBSVM's collection", published_split=True,
    ),
    "whitewine": Dataset(
        Shape(11, 3428, 1470), 11, (4898,), (f"{_UCI}/wine-quality/winequality-white.csv",),
        "Cortez, Cerdeira, Almeida, Matos and Reis (2009); UCI",
    ),
    "redwine": Dataset(
        Shape(8, 1112, 480), 11, (1599,), (f"{_UCI}/wine-quality/winequality-red.csv",),
        "Cortez, Cerdeira, Almeida, Matos and Reis (2009); UCI",
    ),
    "breastcancer": Dataset(
        Shape(10, 490, 210), 9, (699,),
        (f"{_UCI}/breast-cancer-wisconsin/breast-cancer-wisconsin.data",),
        "William H. Wolberg, University of Wisconsin Hospitals, Madison; UCI", drop=(1,),
    ),
    "sat": Dataset(
        Shape(37, 4435, 2000), 36, (4435, 2000),
        (f"{_UCI}/statlog/satimage/sat.trn", f"{_UCI}/statlog/satimage/sat.tst"),
        "Ashwin Srinivasan, University of Strathclyde; UCI", published_split=True,
    ),
    "sensorless": Dataset(
        Shape(48, 46808, 11702), 48, (58509,), (f"{_UCI}/00325/Sensorless_drive_diagnosis.txt",),
        "Martyna Bator, Ostwestfalen-Lippe University of Applied Sciences; UCI",
    ),
    # It comes as 210 and 2100 rows, but Table 1 shows that the paper pooled them.
    "segmentation": Dataset(
        Shape(20, 1617, 694), 19, (210, 2100),
        (f"{_UCI}/image/segmentation.data", f"{_UCI}/image/segmentation.test"),
        "Vision Group, University of Massachusetts, and Carla Brodley; UCI", label=1,
    ),
    "covtype": Dataset(
        Shape(54, 70000, 30000), 54, (581012,), (f"{_UCI}/covtype/covtype.data.gz",),
        "Copyright Jock A. Blackard and Colorado State University; UCI",
    ),
}  # fmt: skip

DATASETS = PAPER_SETS | {
    "digits": Dataset(None, 64, (1797,), (), "E. Alpaydin and C. Kaynak; ships with scikit-learn"),
}
"""`digits` is not in the paper. It is here because it needs no download."""
