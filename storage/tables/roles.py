"""Which column plays which role, as --column gives it."""

from collections.abc import Collection, Mapping

from cuebank.errors import InputError, suggestion


def columns_by_role(columns: Mapping[str, str] | None, roles: Collection[str]) -> dict[str, str]:
    named = {role.strip().lower(): name for role, name in (columns or {}).items()}
    if (role := next((role for role in named if role not in roles), None)) is not None:
        raise InputError(f"A column cannot play the role '{role}'. {suggestion(role, roles)}")
    return named
