"""What a locked rule does to the rules beside it, and whether it can hold at all."""

from memori_sql.sql.catalog import Catalog, references
from memori_sql.sql.datasources import Datasources
from memori_sql.system.threads import importing
from memori_sql.types import Stored


def is_overruled_by(rule: Stored, lock: Stored) -> bool:
    """Whether no row can pass both a user's rule and a locked one."""
    if not (rule.user_id and rule.standing and rule.filters and lock.locked and lock.filters):
        return False
    ones, others = ({column for _, column in references(it.sql or "")} for it in (rule, lock))
    if ones.isdisjoint(others):
        return False
    with importing:
        from memori_sql.sql.fragments import contradict  # brings in sqlglot
    return contradict(rule, lock)


def fault_of(lock: Stored, known: Datasources) -> str | None:
    """Why a locked memory's fragment cannot be injected, checked or enforced, if that is known."""
    from memori_sql.sql.fragments import parses

    if not lock.sql or lock.category:
        return None
    if not parses(lock.sql):
        return "its SQL cannot be parsed"
    faults = [_missing(it, lock) for it in known.each if it.is_synced]
    return faults[0] if faults and all(faults) and all(it.is_synced for it in known.each) else None


def _missing(catalog: Catalog, lock: Stored) -> str | None:
    tables, columns = catalog.tables_of(lock), catalog.tie(lock.text, lock.sql, lock.named_tables).missing
    unknown = [it for it in tables if not catalog.meant(it)]
    if lock.filters and not tables:
        return "no table has its columns"
    return f"there is no {'table' if unknown else 'column'} {(unknown or columns)[0]}" if unknown or columns else None
