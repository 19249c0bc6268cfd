"""One run, with all that a worker needs to carry it out."""

import os
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from bearingdx.data.dataset import Recording
from bearingdx.errors import UserError
from bearingdx.experiment.freshness import modules
from bearingdx.experiment.freshness.checker import PATCHED
from bearingdx.experiment.freshness.functions import Unreadable
from bearingdx.experiment.freshness.reach import Reach
from bearingdx.experiment.freshness.samples import Fingerprint
from bearingdx.experiment.progress import Share
from bearingdx.experiment.spec import Spec
from bearingdx.models import index, model_class


class Job:
    """Calling it trains a spec, and gives its record and any weights."""

    def __init__(
        self,
        spec: Spec,
        recordings: list[Recording],
        fs: float,
        pretrained: bytes | None,
        fingerprint: Fingerprint,
        report: Share,
    ) -> None:
        self.spec = spec
        self.fingerprint = fingerprint
        self.report = report
        self._inputs = recordings, fs, pretrained
        self._made_in = os.getpid()
        # A worker cannot import a model that was given its name in a notebook.
        names = [one.model for one in spec.chain if isinstance(one.model, str)]
        self._models = {name: model_class(name) for name in names}

    def __call__(self) -> tuple[dict[str, Any], bytes | None]:
        from bearingdx.experiment.record import train

        index.REGISTRY.update(self._models)
        if os.getpid() != self._made_in and (other := self._other_code()):
            raise UserError(
                f"A worker's {', '.join(other)} is not the one that this sweep began with. "
                "Restart the kernel (or Python) and any workers, or train on one local worker."
            )
        record, weights = train(self.spec, *self._inputs, self.report)
        return record | {"fingerprint": self.fingerprint}, weights

    def _other_code(self) -> list[str]:
        """What this worker has loaded in another version than the record would name."""
        parts = dict(self.fingerprint["code"])
        other = list(parts.pop(PATCHED, ()))
        for digests in parts.values():
            other += [name for name in digests if _digest_here(name) != digests[name]]
        # The user's modules are imported anew. What a notebook or script defines is sent whole.
        expected = self.fingerprint.get("reached", {})
        with suppress(Unreadable):
            here = Reach([one.own for one in self.spec.chain]).named
            imported = [name for name in here if not name.startswith("__main__.")]
            other += [name for name in imported if here[name] != expected.get(name, here[name])]
        return other


@cache
def _digest_here(name: str) -> str:
    """A module's digest in this worker. Once it is loaded, later edits to its file do no harm."""
    import_module(f"bearingdx.{name}")
    modules.check_loaded([name])
    return modules.parsed(name).digest
