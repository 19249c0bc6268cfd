"""Arrays in, arrays out: bearing geometry, noise, kurtograms, order tracking and diagnosis.

Time runs along the last axis, and no function changes its input. Numba loads on the first
kurtogram, and keeps what it compiles on disk for later processes.

.. data:: BEARINGS
   :type: dict[str, Bearing]

   Known bearings by name, with diameters in inches: 6205 and 6203 (the drive end and the fan end
   of the CWRU rig), ER-10K, ER-12K, MFPT and IMS. Makers differ inside one size, so build a
   :class:`Bearing` from your own maker's figures where you have them.

.. data:: PARTS
   :type: dict[str, str]

   Each fault that :func:`diagnose` can name (inner, outer, ball, cage), and its part in words.
"""

from bearingdx.signal.diagnosis import (
    PARTS,
    Baseline,
    Change,
    Condition,
    Diagnosis,
    Evidence,
    Line,
    as_orders,
    condition,
    diagnose,
)
from bearingdx.signal.envelope import (
    Band,
    Demodulator,
    EnvelopeSpectrum,
    envelope_spectrum,
    extract_band,
    prewhiten,
)
from bearingdx.signal.following import follow_speed
from bearingdx.signal.geometry import BEARINGS, Bearing, Orders
from bearingdx.signal.kurtogram import Kurtogram, averaged_kurtogram, fast_kurtogram
from bearingdx.signal.noise import add_noise
from bearingdx.signal.packets import dtcwpt, inverse_dtcwpt
from bearingdx.signal.tracking import Rotation, read_tachometer, resample_by_angle

__all__ = [
    "BEARINGS",
    "PARTS",
    "Band",
    "Baseline",
    "Bearing",
    "Change",
    "Condition",
    "Demodulator",
    "Diagnosis",
    "EnvelopeSpectrum",
    "Evidence",
    "Kurtogram",
    "Line",
    "Orders",
    "Rotation",
    "add_noise",
    "as_orders",
    "averaged_kurtogram",
    "condition",
    "diagnose",
    "dtcwpt",
    "envelope_spectrum",
    "extract_band",
    "fast_kurtogram",
    "follow_speed",
    "inverse_dtcwpt",
    "prewhiten",
    "read_tachometer",
    "resample_by_angle",
]
