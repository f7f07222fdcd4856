"""A program's steps as a chain of SQL tables, each of which selects from the one before."""

from creditbench.errors import InputError
from creditbench.exports.program import Step

TABLE = "applicants"
# MariaDB takes 64 named queries, and MySQL 63 inside one another. A few are left for the lender's own views.
_MOST_TABLES_IN_MYSQL = 60


def layers_of(steps: list[Step]) -> list[list[Step]]:
    """Each step comes in the first layer after all that it needs. Those that read inputs need nothing else."""
    depth: dict[str, int] = {}
    layers: list[list[Step]] = []
    for step in steps:
        own = depth[step.name] = max((depth[name] + 1 for name in step.needs), default=0)
        if own == len(layers):
            layers.append([])
        layers[own].append(step)
    return layers


def passed_on(layers: list[list[Step]], results: set[str]) -> list[list[str]]:
    """For each layer, the earlier steps that it must pass on."""
    wanted, carried = set(results), []
    for layer in reversed(layers):
        wanted -= {step.name for step in layer}
        carried.append(sorted(wanted))
        wanted |= {name for step in layer for name in step.needs}
    return carried[::-1]


def one_query(tables: list[list[str]], select: str, dialect: str) -> str:
    """Chain the tables in one query that works each out once. Merged, a step would be repeated wherever it is used."""
    if dialect == "mysql" and len(tables) > _MOST_TABLES_IN_MYSQL:
        raise InputError(
            f"This model is too deep for MySQL: it needs {len(tables)} queries, each on the one before, and the "
            f"limit is {_MOST_TABLES_IN_MYSQL}. Chain fewer derived columns, or choose another database."
        )
    fence = "MATERIALIZED " if dialect in ("sqlite", "postgres") else ""
    limit = f" LIMIT {2**64 - 1}" if dialect == "mysql" else ""
    source, named = TABLE, []
    for place, selected in enumerate(tables, 1):
        columns = ",\n    ".join(selected)
        named.append(f"steps_{place} AS {fence}(\n  SELECT\n    {columns}\n  FROM {source}{limit}\n)")
        source = f"steps_{place}"
    return "\n".join(["WITH " + ",\n".join(named), select, f"FROM {source}"])


def script(tables: list[list[str]], select: str) -> str:
    """Write each table into a temporary one, which is the only fence that SQL Server promises to keep."""
    names = [f"#creditbench_steps_{place}" for place in range(1, len(tables) + 1)]
    drops = [f"DROP TABLE IF EXISTS {name};" for name in names]
    fills = [
        "SELECT\n  " + ",\n  ".join(selected) + f"\nINTO {name}\nFROM {source};"
        for selected, name, source in zip(tables, names, [TABLE, *names], strict=False)
    ]
    return "\n".join(["SET NOCOUNT ON;", *drops, *fills, select, f"FROM {names[-1]};", *drops])
