"""The replicators, by their names on the command line and in the results."""

from .base import NoCapture
from .logical import Logical
from .rowcast import Rowcast

REPLICATORS = {
    "rowcast": Rowcast,
    "logical": Logical,
    "none": NoCapture,
}
