"""A form in a notebook that takes a reader's files and shows their report.

Jupyter drops the connection on a message over 10 MB, so ``box.js`` sends each file in pieces. Each
press of the button sends its own files and fields, and nothing is kept from one to the next.
"""

import re
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from anywidget import AnyWidget
from ipywidgets import Label
from traitlets import Dict, Unicode

from bearingdx.data.files.limits import check_size
from bearingdx.errors import UserError
from bearingdx.report.diagnosis.bearings import parse_bearing
from bearingdx.report.diagnosis.series import diagnose_files
from bearingdx.signal.diagnosis.verdict import check_enough_known

# Each option of the command, with its field's label and the hint in the empty field.
FIELDS = {
    "rpm": ("Speed (rpm)", "to within 3%, if you know it"),
    "bearing": ("Bearing", "a name, such as 6205 or NU 210"),
    "geometry": ("Geometry", "or N, ball, pitch: 9, 7.94, 39.04"),
    "orders": ("Orders", "or inner, outer: 5.42, 3.58"),
    "fs": ("Sample rate (Hz)", "if the file states none"),
    "channel": ("Channel", "if it has several: x; y, or all"),
    "tach": ("Tachometer", "its channel, if there is one"),
    "pulses": ("Pulses a turn", "1"),
}
BASELINE = "baseline/"  # before the name of a recording from when the machine was sound


class Upload:
    """One press of the button. The fields and sizes are checked before any file is sent."""

    def __init__(self, fields: dict[str, str], sizes: dict[str, int]) -> None:
        given = {option: text.strip() for option, text in fields.items() if text.strip()}
        if all(name.startswith(BASELINE) for name in sizes):
            raise UserError("Choose a file first.")
        for name, size in sizes.items():
            try:
                check_size(size)
            except UserError as error:
                raise UserError(f"{name}: {error}") from None
        self.options: dict[str, Any] = {
            name: _number(name, given[name]) for name in ("rpm", "fs", "pulses") if name in given
        }
        bearing = parse_bearing(given.get("bearing"), given.get("geometry"), given.get("orders"))
        check_enough_known("rpm" in given or "tach" in given, bearing.orders)
        channels = [name.strip() for name in given.get("channel", "").split(";") if name.strip()]
        self.options |= {"bearing": bearing, "channels": channels, "tach": given.get("tach")}
        self.sizes = sizes
        self.folder = TemporaryDirectory()
        self.paths = {
            name: Path(
                self.folder.name, "sound" if name.startswith(BASELINE) else "now", Path(name).name
            )
            for name in sizes
        }
        for path in self.paths.values():
            path.parent.mkdir(exist_ok=True)
            path.touch()

    def add(self, name: str, piece: bytes) -> None:
        """Take the next piece of a file."""
        with self.paths[name].open("ab") as file:
            file.write(piece)

    def report(self) -> str:
        """Diagnose the files, and delete them."""
        with self.folder:
            for name, path in self.paths.items():
                if path.stat().st_size != self.sizes[name]:
                    raise UserError(f"{name} did not arrive whole. Press Diagnose again.")
            baseline = [path for name, path in self.paths.items() if name.startswith(BASELINE)]
            paths = [path for path in self.paths.values() if path not in baseline]
            series = diagnose_files(paths, baseline=baseline, **self.options)
        series.errors = [_in_the_forms_words(error) for error in series.errors]
        return series.as_page()


class UploadBox(AnyWidget):
    """A form that diagnoses a reader's own files, of up to 2 GB each, and can save the report.

    It has no parameters, and needs a running kernel. The files go to the kernel's machine, and are
    deleted there once they are diagnosed.
    """

    _esm = files(__package__).joinpath("box.js").read_text(encoding="utf-8")
    _fields = Dict(FIELDS).tag(sync=True)
    _line_id = Unicode().tag(sync=True)

    def __init__(self) -> None:
        # An anywidget that takes over 2 s to start, as in a busy "Run All", drops every later
        # message from the kernel. So they travel by an ordinary widget, which is never displayed.
        self._line = Label()
        self._line.on_msg(self._answer)
        super().__init__(_line_id=self._line.model_id)

    def _answer(self, _: Label, request: dict[str, Any], buffers: list[bytes]) -> None:
        reply = {"id": request["id"]}
        try:
            match request:
                case {"fields": fields, "sizes": sizes}:
                    self._upload = Upload(fields, dict(sizes))
                case {"piece_of": name}:
                    self._upload.add(name, buffers[0])
                case {"finished": True}:
                    reply["report"] = self._upload.report()
        except UserError as error:
            reply["error"] = _in_the_forms_words(str(error))
        except Exception as error:  # ipywidgets would hide it, and the form would wait for good
            reply["error"] = f"{type(error).__name__}: {error}"
        self._line.send(reply)


def _number(option: str, text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d*)?", text) or float(text) == 0:
        raise UserError(f"Fill in --{option} with a positive number, in digits and with no comma.")
    return int(text) if text.isdecimal() else float(text)


def _in_the_forms_words(message: str) -> str:
    """An error of the command, with fields named in place of options."""
    message = re.sub(r"with (--\w+) \(\w+= in Python\)", r"in \1", message)
    for option, (label, _) in FIELDS.items():
        message = re.sub(rf"(?<![\w-])--{option}\b", f"“{label}”", message)
    return message
