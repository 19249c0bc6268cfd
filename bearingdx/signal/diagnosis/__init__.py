"""Name the damaged part of a bearing, without training.

``spectra`` takes the envelope spectra of many bands, ``families`` weighs the lines that each kind
of fault would leave in them, and ``verdict`` concludes.
"""

from bearingdx.signal.diagnosis.families import Evidence, Line
from bearingdx.signal.diagnosis.verdict import PARTS, Diagnosis, as_orders, diagnose

__all__ = ["PARTS", "Diagnosis", "Evidence", "Line", "as_orders", "diagnose"]
