"""``bearingdx diagnose``: name the damaged part of a bearing."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from bearingdx.errors import UserError
from bearingdx.writing import check_file, write_whole


def diagnose(
    files: Annotated[list[Path], Argument(help="Recordings. Several give a summary and a table.")],
    rpm: Annotated[
        float | None, Option(help="Shaft speed, to within 3%. Default: find it in the signal.")
    ] = None,
    tach: Annotated[
        str | None, Option(metavar="CHANNEL", help="The channel of a tachometer's pulses.")
    ] = None,
    pulses: Annotated[int, Option(help="Its pulses for each turn.")] = 1,
    bearing: Annotated[
        str | None, Option(help="A known bearing such as 6205, or a designation such as NU210.")
    ] = None,
    geometry: Annotated[
        str | None, Option(metavar="N,BALL,PITCH[,ANGLE]", help="Diameters in one unit; degrees.")
    ] = None,
    orders: Annotated[
        str | None, Option(metavar="INNER,OUTER[,BALL,CAGE]", help="BALL is twice the ball's spin.")
    ] = None,
    fs: Annotated[float | None, Option(help="Sample rate in Hz, if a file states none.")] = None,
    channels: Annotated[
        list[str] | None,
        Option("--channel", help="A name, an index from 0, or all. May be repeated."),
    ] = None,
    baseline: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The same machine when it was sound. May be repeated."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the verdict and its evidence.")] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a self-contained page.")
    ] = None,
) -> None:
    """Name the damaged part of a bearing. Give its speed, a tachometer or its geometry."""
    from bearingdx.report.diagnosis.bearings import parse_bearing
    from bearingdx.report.diagnosis.page import is_report
    from bearingdx.report.diagnosis.series import diagnose_files

    described = parse_bearing(bearing, geometry, orders)
    if report:
        check_file(report, is_ours=is_report, inputs=[*files, *(baseline or ())])
        if report.suffix.lower() not in (".html", ".htm"):
            raise UserError(f"--report needs a name ending in .html, not {report}.")

    series = diagnose_files(
        files,
        rpm,
        described,
        fs=fs,
        channels=channels or (),
        tach=tach,
        pulses=pulses,
        baseline=baseline or (),
    )
    for error in series.errors:
        print(f"Error: {error}", file=sys.stderr)
    if as_json and len(files) > 1:
        print(json.dumps(series.entries))
    elif series.findings:
        print(json.dumps(series.entries[0]) if as_json else series.as_text())
    if report and series.findings:
        write_whole(report, series.as_page().encode())
    if series.errors:
        raise Exit(1)


COMMANDS = [diagnose]
