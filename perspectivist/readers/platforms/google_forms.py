"""Google Forms' responses, as CSV or from their spreadsheet."""

from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_header, key
from perspectivist.readers.layouts.survey import from_survey
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table

_TIMESTAMP = ("timestamp", "zeitstempel", "horodateur", "marcatemporal", "carimbodedatahora")
_ACCOUNT = "emailaddress|username|email"


def recognises(table: Table) -> bool:
    """Whether the table has a timestamp, and questions in place of a column of texts."""
    time = table.find(*_TIMESTAMP)
    is_form = time == table.names[0] or any(name.endswith("]") for name in table.names)
    has_texts = is_header(table.names) or called(table.names, *names.TEXT, names.ITEM[0])
    return bool(time and is_form and not has_texts)


def prepare(sheet: Sheet) -> Sheet:
    """A row for each answer. Without addresses, each response counts as a person."""
    time = sheet.table.find(*_TIMESTAMP)
    others = [name for name in sheet.table.names if name != time]
    account = next(iter(called(others, _ACCOUNT)), None)
    questions = [name for name in others if name != account and key(name) != "totalscore"]
    return from_survey(
        sheet.updated(time=time, annotator=account, ratings=questions), shows_all=True
    )
