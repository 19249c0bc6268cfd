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

from bearingdx.data.files.channel import check_size
from bearingdx.errors import UserError
from bearingdx.report.diagnosis.bearings import parse_bearing
from bearingdx.report.diagnosis.page import as_page
from bearingdx.report.diagnosis.series import Series

# Each option of the command, with its field's label and the hint in the empty field.
FIELDS = {
    "rpm": ("Speed (rpm)", "to within 3%"),
    "bearing": ("Bearing", "a name, such as 6205"),
    "geometry": ("Geometry", "or N, ball, pitch: 9, 7.94, 39.04"),
    "orders": ("Orders", "or inner, outer: 5.42, 3.58"),
    "fs": ("Sample rate (Hz)", "if the file states none"),
    "channel": ("Channel", "if the file has several"),
}


class Upload:
    """One press of the button. The fields and sizes are checked before any file is sent."""

    def __init__(self, fields: dict[str, str], sizes: dict[str, int]) -> None:
        given = {option: text.strip() for option, text in fields.items() if text.strip()}
        if not sizes:
            raise UserError("Choose a file first.")
        for name, size in sizes.items():
            try:
                check_size(size)
            except UserError as error:
                raise UserError(f"{name}: {error}") from None
        self.rpm = _number("rpm", given.get("rpm", ""))
        self.fs = _number("fs", given["fs"]) if "fs" in given else None
        self.channel = given.get("channel")
        self.bearing = parse_bearing(
            given.get("bearing"), given.get("geometry"), given.get("orders")
        )
        self.sizes = sizes
        self.folder = TemporaryDirectory()
        self.paths = {name: Path(self.folder.name, Path(name).name) for name in sizes}
        for path in self.paths.values():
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
            paths = list(self.paths.values())
            series = Series(paths, self.rpm, self.bearing.orders, fs=self.fs, channel=self.channel)
        series.errors = [_in_the_forms_words(error) for error in series.errors]
        if not series.findings:
            raise UserError("\n".join(series.errors))
        return as_page(series, self.bearing)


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
    return float(text)


def _in_the_forms_words(message: str) -> str:
    """An error of the command, with fields named in place of options."""
    message = re.sub(r"with (--\w+) \(\w+= in Python\)", r"in \1", message)
    for option, (label, _) in FIELDS.items():
        message = re.sub(rf"(?<![\w-])--{option}\b", f"“{label}”", message)
    return message
