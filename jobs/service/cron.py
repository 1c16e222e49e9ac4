"""When a schedule fires: a cron expression, in words, and as each timer needs it written."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import datetime

from cronsim import CronSim, CronSimError

from cuebank.errors import InputError, shortened

SHORTHANDS = {
    "hourly": "0 * * * *",
    "daily": "0 2 * * *",
    "weekly": "0 2 * * 1",
    "monthly": "0 2 1 * *",
}


LONGEST_CRON = 500  # characters; cron itself reads lines of 1,000


_DAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
_LEAP_YEAR = 2000


def read_cron(when: str) -> str:
    """Check a schedule, and return it as the five fields of a crontab."""
    cron = " ".join(SHORTHANDS.get(when.strip().lower().lstrip("@"), when).split())
    try:
        if len(cron) > LONGEST_CRON:
            raise CronSimError(f"It has more than {LONGEST_CRON} characters")
        if not re.fullmatch(r"(([0-9*,/-]|[A-Za-z]{3})+( |$)){5}", cron):
            raise CronSimError("It needs five fields")
        next(CronSim(cron, datetime.now()))
    except (CronSimError, StopIteration) as error:
        raise InputError(
            f"Cannot schedule for '{shortened(when)}'. {str(error) or 'That day never comes'}. "
            "Give hourly, daily, weekly, monthly, or 'MINUTE HOUR DAY MONTH WEEKDAY' as in "
            "'30 2 * * mon-fri'."
        ) from None
    return cron


def in_words(cron: str) -> str:
    return CronSim(cron, datetime.now()).explain()


def as_numeric_lists(cron: str) -> str:
    """The same times, with each field a bare star or a list of numbers.

    This is all that scrontab and Kubernetes read as cron does. scrontab refuses ranges of names
    and counts steps from the start of the field, and Kubernetes refuses 7 for Sunday.

    >>> as_numeric_lists("5-59/20 2 * * mon-fri")
    '5,25,45 2 * * 1,2,3,4,5'
    """
    fields = CronSim(cron, datetime.now())
    days, weekdays = _listed(fields.days, 31), _listed(_weekdays(fields), 7)
    if fields.day_and and "*" not in (days, weekdays):
        raise InputError(
            f"Cannot schedule for '{cron}' with this timer. The expression means the days that "
            "match both the day of the month and the weekday, but scrontab and Kubernetes fire on "
            "the days that match either. Put a bare * in one of those two fields."
        )
    if not fields.day_and:
        longest_month = max(monthrange(_LEAP_YEAR, month)[1] for month in fields.months)
        if "*" in (days, weekdays):  # either field is enough, and one of them matches every day
            days = weekdays = "*"
        elif min(fields.days) > longest_month:  # scrontab refuses a day that never comes
            days = "*"
    minutes, hours = _listed(fields.minutes, 60), _listed(fields.hours, 24)
    return f"{minutes} {hours} {days} {_listed(fields.months, 12)} {weekdays}"


def on_calendar(cron: str) -> list[str]:
    """cron takes either the day or the weekday if both are given, where systemd wants both."""
    fields = CronSim(cron, datetime.now())
    padded = "{:02}".format
    clock = f"{_listed(fields.hours, 24, padded)}:{_listed(fields.minutes, 60, padded)}:00"
    months, days = _listed(fields.months, 12, padded), _listed(fields.days, 31, padded)
    weekdays = _listed(_weekdays(fields), 7, _DAYS.__getitem__).strip("*")
    pairs = [(weekdays, days)] if fields.day_and else [(weekdays, "*"), ("", days)]
    return [f"{week} *-{months}-{day} {clock}".strip() for week, day in pairs]


def _weekdays(fields: CronSim) -> set[int]:
    """Sunday is 0, though an expression may also call it 7."""
    return {day % 7 for day in fields.weekdays if isinstance(day, int)}


def _listed(values: set[int], possible: int, spell: Callable[[int], str] = str) -> str:
    return "*" if len(values) == possible else ",".join(map(spell, sorted(values)))
