"""The replicators, by their names on the command line and in the results."""

from .base import NoCapture
from .bucardo import Bucardo
from .logical import Logical
from .londiste import Londiste
from .rowcast import Rowcast
from .slony import Slony

REPLICATORS = {
    "rowcast": Rowcast,
    "logical": Logical,
    "slony": Slony,
    "bucardo": Bucardo,
    "londiste": Londiste,
    "none": NoCapture,
}
