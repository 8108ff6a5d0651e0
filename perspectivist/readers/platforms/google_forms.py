"""Google Forms' responses, as CSV or from their spreadsheet."""

from perspectivist.readers import names
from perspectivist.readers.layouts.survey import from_survey
from perspectivist.readers.names import called, key, knows_roles
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table

_TIMESTAMP = ("timestamp", "zeitstempel", "horodateur", "marcatemporal", "carimbodedatahora")
_ACCOUNT = "emailaddress|username|email"


def recognises(table: Table) -> bool:
    """Whether questions follow a timestamp."""
    first, *others = table.names
    has_texts = knows_roles(others) or called(others, *names.TEXT)
    return key(first) in _TIMESTAMP and bool(others) and not has_texts


def prepare(sheet: Sheet) -> Sheet:
    """A form that collects no addresses has a person for each response."""
    time, *others = sheet.table.names
    account = next(iter(called(others, _ACCOUNT)), None)
    questions = [name for name in others if name != account and key(name) != "totalscore"]
    return from_survey(sheet.knowing(time=time, annotator=account, ratings=questions))
