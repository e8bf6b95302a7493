"""The array type that the model layer computes with."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
