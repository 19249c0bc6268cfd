"""The reader of each file format. Each imports its library only when it is called."""

import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bearingdx.data.files import instruments, limits
from bearingdx.data.files.axes import signals_by_length
from bearingdx.data.files.channel import Channel, as_floats, gathered
from bearingdx.data.files.labels import rates_among
from bearingdx.data.files.limits import check_memory, check_size, check_width

MIN_VECTOR = 8  # a shorter array beside a recording is a setting
MAT_COMPRESSED = 15  # miCOMPRESSED, in the MAT-File Format manual
FINER_THAN_FLOAT32 = ("PCM_32", "DOUBLE")  # of soundfile's subtypes


def text(path: Path) -> list[Channel]:
    from bearingdx.data.files.text import read_text

    return read_text(path)


def workbook(path: Path) -> list[Channel]:
    from python_calamine import CalamineWorkbook, CellError

    from bearingdx.data.files.layout import NoTableError
    from bearingdx.data.files.text import read_rows

    check_memory(limits.PER_WORKBOOK_BYTE * _checked_size(path))
    sheets = {}
    refusals = []
    with CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            try:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                cells = ([x.value if isinstance(x, CellError) else x for x in row] for row in rows)
                sheets[name] = read_rows(cells, f"sheet {name!r}, row")
            except NoTableError as refusal:  # a sheet of notes
                refusals.append(refusal)
    if not sheets:
        raise refusals[0]
    return gathered(sheets)


def _checked_size(path: Path) -> int:
    """Refuse a file that unpacks past the size limit; or else give the bytes that it unpacks to."""
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    check_size(size)
    return size


def _variables(name: str, value: Any, rates: tuple[float, ...] = ()) -> Iterator[Channel]:
    """Every numeric vector in nested variables, with the rate that is stored nearest to it."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, dict):
        arrays = {k: np.asarray(v) for k, v in value.items() if not isinstance(v, dict | list)}
        rates = rates_among({k: v.item() for k, v in arrays.items() if v.size == 1}) or rates
        for key, item in value.items():
            yield from _variables(f"{name}.{key}" if name else key, item, rates)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for i, item in enumerate(value):
            yield from _variables(f"{name}[{i}]", item, rates)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "fiu":
        matrix = np.atleast_2d(value.squeeze())
        if matrix.ndim == 2 and matrix.size and max(matrix.shape) >= MIN_VECTOR:
            matrix = matrix.T if len(matrix) > matrix.shape[1] else matrix
            check_width(len(matrix))
            for i, row in enumerate(matrix):
                label = f"{name} column {i}".strip() if len(matrix) > 1 or not name else name
                yield Channel(label, row, rates)


def _signals_among(vectors: list[Channel]) -> list[Channel]:
    check_memory(limits.PER_SAMPLE * sum(len(vector.values) for vector in vectors))
    for vector in vectors:
        vector.values = as_floats(vector.values)
    return signals_by_length(vectors)


def _compressed_variables(path: Path) -> Iterator[int]:
    """The bytes in each compressed variable of a MAT v5 file, which its own first tag gives."""
    with path.open("rb") as file:
        order = {b"IM": "<", b"MI": ">"}.get(file.read(128)[126:])  # v4 has no such mark
        while order and len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(f"{order}II", tag)
            end = file.tell() + size
            if kind == MAT_COMPRESSED:
                inner = zlib.decompressobj().decompress(file.read(min(size, 4096)), 8)
                yield struct.unpack(f"{order}II", inner)[1]
            file.seek(end)


def matlab(path: Path) -> list[Channel]:
    import h5py
    from pymatreader import read_mat
    from scipy.io import whosmat

    is_v73 = h5py.is_hdf5(path)
    if is_v73:
        sizes: list[int] = []
        with h5py.File(path) as file:
            file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        check_size(sum(sizes))
    else:
        check_size(sum(_compressed_variables(path)))
        check_size(sum(8 * np.prod(shape, dtype=float) for _, shape, _ in whosmat(path)))
    variables = {key: value for key, value in read_mat(path).items() if not key.startswith("__")}
    vectors = list(_variables("", variables))
    if is_v73:  # pymatreader's order would change from run to run, and each index with it
        vectors.sort(key=lambda vector: re.sub(r"\d+", lambda n: n[0].zfill(9), vector.name))
    return _signals_among(vectors)


def numpy(path: Path) -> list[Channel]:
    _checked_size(path)
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        variables = loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    return _signals_among(list(_variables("", variables)))


def sound(path: Path) -> list[Channel]:
    import soundfile

    with soundfile.SoundFile(path) as file:
        check_memory(limits.PER_SAMPLE * file.frames * file.channels)
        dtype = "float64" if file.subtype in FINER_THAN_FLOAT32 else "float32"
        tracks = file.read(dtype=dtype, always_2d=True).T
    return [Channel(f"channel {i}", track, (file.samplerate,)) for i, track in enumerate(tracks)]


READERS: dict[str, Callable[[Path], list[Channel]]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], workbook),
    **dict.fromkeys([".npy", ".npz"], numpy),
    **dict.fromkeys([".wav", ".flac"], sound),
    **dict.fromkeys([".uff", ".unv", ".uff58"], instruments.universal),
    ".mat": matlab,
    ".tdms": instruments.tdms,
    ".lvm": instruments.labview,
}
