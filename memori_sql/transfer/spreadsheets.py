"""Reads files of rows and columns: CSV, TSV and xlsx."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from memori_sql.errors import InvalidInputError
from memori_sql.transfer import headers

_HEADER_WITHIN = 50  # rows
_LARGEST_WORKBOOK = 200 * 2**20  # unpacked
_MOST_COLUMNS = 500

Line = tuple[str, Sequence[str]]  # where it is, and its cells


class Row(NamedTuple):
    where: str
    cells: Mapping[str, str]  # by the names in `headers`
    problem: str | None = None
    ignored: Sequence[str] = ()  # the names of what was passed over; without `where`, there is nothing else


def row(where: str, names: Sequence[str], cells: Sequence[str]) -> Row:
    found = headers.columns(names, cells)
    if twice := next((it for it in found if it and found.count(it) > 1), None):
        return Row(where, {}, f"there are two columns for {twice}")
    named = list(zip(found, names, cells, strict=False))
    ignored = [name.strip() for column, name, cell in named if not column and name.strip() and cell.strip()]
    return Row(where, {column: cell for column, _, cell in named if column}, ignored=ignored)


def _below_header(lines: Iterator[Line], *, is_a_sheet: bool = False) -> Iterator[Row] | None:
    """None if there is no header. What stands above one is a title."""
    names = next((cells for _, cells in islice(lines, _HEADER_WITHIN) if headers.is_header(cells)), None)
    return None if names is None else _below(names, lines, is_a_sheet=is_a_sheet)


def _below(names: Sequence[str], lines: Iterable[Line], *, is_a_sheet: bool) -> Iterator[Row]:
    for where, cells in lines:
        width = max(at for at, name in enumerate(names, 1) if name.strip())
        if is_a_sheet and any(it.strip() for it in cells[width:]):
            yield Row("", {}, ignored=["cells beside the table"])
            cells = cells[:width]
        filled = [it for it in cells if it.strip(" \t-:")]  # less the rule under a Markdown header
        if {it.strip().casefold() for it in filled} == {it.strip().casefold() for it in names if it.strip()}:
            names = cells
        elif any(it.strip() for it in cells[width:]):
            yield Row(where, {}, "it has more cells than the header; a value that holds the separator needs quotes")
        elif filled and not (len(filled) == 1 and filled[0].lstrip().startswith("#")):
            yield row(where, names, cells)


def of_text(text: str) -> Iterator[Row]:
    """The separator is whichever one shows a header."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    for separator in ",;\t|":
        with suppress(InvalidInputError):  # with the wrong separator, quotes are in the wrong places
            if (found := _below_header(_lines(text, separator))) is not None:
                return found
    raise InvalidInputError(
        f"no header was found in the first {_HEADER_WITHIN} lines; it needs {headers.NEEDED}{headers.OR_A_MODEL}"
    )


def _lines(text: str, separator: str) -> Iterator[Line]:
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=separator != "\t", strict=True)
    while True:
        start, position = reader.line_num + 1, source.tell()
        try:
            cells = next(reader)
            if separator == "\t" and reader.line_num > start and any("\t" in it for it in cells):
                raise csv.Error
            yield f"line {start}", cells
        except StopIteration:
            return
        except csv.Error:
            # A tab-separated file is seldom quoted, so there a quotation mark can be part of the text.
            raw = text[position : source.tell()]
            if reader.line_num > start or (separator != "\t" and raw.count('"') % 2):
                raise InvalidInputError(f"line {start}: a quotation mark is not closed") from None
            quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
            yield f"line {start}", next(csv.reader([raw], delimiter=separator, skipinitialspace=True, quoting=quoting))  # type: ignore[arg-type]


@contextmanager
def _opened(data: bytes) -> Iterator[tuple[list[Any], zipfile.ZipFile]]:
    """The visible sheets. A formula counts as the value that it last showed."""
    import openpyxl

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(it.file_size for it in archive.infolist()) > _LARGEST_WORKBOOK:
            raise InvalidInputError(f"the workbook unpacks to more than {_LARGEST_WORKBOOK // 2**20} MB")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            yield [it for it in workbook.worksheets if it.sheet_state == "visible"], archive
    except InvalidInputError:
        raise
    except Exception as error:  # noqa: BLE001 - openpyxl lets the errors of zip, XML and its own code through
        raise InvalidInputError(f"it is not an xlsx workbook that can be read ({error})") from None


def of_workbook(data: bytes) -> Iterator[Row]:
    """Every visible sheet that has a header."""
    with _opened(data) as (visible, archive):
        sheets = {it.title: _below_header(_rows(it, archive), is_a_sheet=True) for it in visible}
        if all(it is None for it in sheets.values()):
            raise InvalidInputError(
                f"no sheet has a header in its first {_HEADER_WITHIN} rows;"
                f" it needs {headers.NEEDED}{headers.OR_A_MODEL}"
            )
        rows = {title: list(it or [Row("", {}, ignored=[f"the sheet {title}"])]) for title, it in sheets.items()}
        of_a_table = [title for title, its in rows.items() if any(map(_lacks_its_table, its))]
        for title, its in rows.items():  # if several sheets list columns and name no table, each is one
            named = {"table": title} if of_a_table[1:] else {}
            yield from (it._replace(cells={**it.cells, **named}) if _lacks_its_table(it) else it for it in its)


def _lacks_its_table(row: Row) -> bool:
    return "column" in row.cells and "table" not in row.cells


def as_text(data: bytes) -> str:
    """A workbook's visible sheets, for a model to read."""
    with _opened(data) as (sheets, archive):
        lines = (f"{it.title}: {' | '.join(cells)}" for it in sheets for _, cells in _rows(it, archive) if any(cells))
        return "\n".join(lines)


def _rows(sheet: Any, archive: zipfile.ZipFile) -> Iterator[Line]:
    """A cell that is merged over several rows belongs to each of them that has anything else."""
    from openpyxl.utils import range_boundaries

    sheet.reset_dimensions()  # some programs state them wrongly
    merged = re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', archive.read(sheet._worksheet_path))
    last_rows = {
        (top, left or 1): bottom or 0 for left, top, _, bottom in (range_boundaries(it.decode()) for it in merged)
    }
    carried: dict[int, tuple[str, int]] = {}
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = {column: _shown(it) for column, it in enumerate(values[:_MOST_COLUMNS], 1)}
        if any(cells.values()):
            cells |= {column: text for column, (text, last) in carried.items() if number <= last}
        carried |= {at: (text, last_rows[number, at]) for at, text in cells.items() if (number, at) in last_rows}
        yield f"sheet {sheet.title}, row {number}", [cells.get(at, "") for at in range(1, max(cells, default=0) + 1)]


def _shown(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value).replace("_x000D_", "")
