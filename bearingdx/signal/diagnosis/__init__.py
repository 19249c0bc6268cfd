"""Name the damaged part of a bearing, on a machine that was never trained on.

In order: ``steady`` evens out the speed; ``spectra`` takes the envelope spectra of many bands;
``shaft`` sets the shaft's lines aside; ``families`` measures the lines at each fault's rate, and
``scorer`` says how like a fault's they are. ``search`` picks each fault's best case (``unknown``
does so with no geometry), ``explanations`` and ``speed`` ask whether another speed would do better,
and ``verdict`` concludes. ``baseline`` compares a recording with earlier ones.
"""

from bearingdx.signal.diagnosis.baseline import Baseline, Change, Condition, condition
from bearingdx.signal.diagnosis.bearings import as_orders
from bearingdx.signal.diagnosis.evidence import Evidence, Line
from bearingdx.signal.diagnosis.search import PARTS
from bearingdx.signal.diagnosis.verdict import Diagnosis, diagnose

__all__ = [
    "PARTS",
    "Baseline",
    "Change",
    "Condition",
    "Diagnosis",
    "Evidence",
    "Line",
    "as_orders",
    "condition",
    "diagnose",
]
