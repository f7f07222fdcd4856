"""A program as one SELECT from a table `applicants` or, for SQL Server, as a script that ends in one.

sqlglot writes each operation, name and text for the dialect. They are then joined as text, because a forest has too
many nodes for a syntax tree.
"""

import math
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache, lru_cache

import sqlglot
from sqlglot import exp

from creditbench.exports import sql_server
from creditbench.exports.program import Program, Step
from creditbench.exports.sql_inputs import as_text, date_in, number_in, text_in
from creditbench.exports.sql_tables import TABLE, layers_of, one_query, passed_on, script
from creditbench.exports.texts import NOT_PLAIN
from creditbench.models.scored_columns import names_beside
from creditbench.portfolio.expressions.terms import ARITHMETIC, COMPARISONS, Term, branches_of

# By their names in sqlglot.
DIALECTS = {
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "mysql": "MySQL",
    "tsql": "SQL Server",
    "spark": "Spark",
}
_OPERATORS = COMPARISONS | ARITHMETIC | {"and": "AND", "or": "OR"}
_COMPARING = {*COMPARISONS, "in", "not_in", "like", "not_like", "is_plain", "map"}
# In DuckDB's dialect. The operands are _0, _1 and so on.
_PATTERNS = {
    "double": "CAST(_0 AS DOUBLE)",
    "days": "DATE_DIFF('day', CAST('1970-01-01' AS DATE), CAST(_0 AS DATE))",
    "year": "EXTRACT(YEAR FROM CAST(_0 AS DATE))",
    "month": "EXTRACT(MONTH FROM CAST(_0 AS DATE))",
    "is_blank": "(_0 IS NULL)",
    "power": "POWER(CAST(_0 AS DOUBLE), _1)",
    "substring": "SUBSTRING(_0, _1, _2)",
    **{name: f"{name}(_0)" for name in ("abs", "floor", "sqrt", "ln", "exp", "lower", "upper", "trim", "length")},
}
# The test, and the pattern that it takes. SQLite's patterns end at a null character.
_IS_PLAIN = {
    "sqlite": ("({0} NOT GLOB {1} AND INSTR({0}, CHAR(0)) = 0)", f"*{NOT_PLAIN}*"),
    "duckdb": ("(NOT REGEXP_MATCHES({0}, {1}))", NOT_PLAIN),
    "postgres": ("({0} !~ {1})", NOT_PLAIN),
    "mysql": ("({0} NOT REGEXP {1})", NOT_PLAIN),
    "tsql": ("({0} NOT LIKE {1})", f"%{NOT_PLAIN}%"),
    "spark": ("({0} NOT RLIKE {1})", NOT_PLAIN),
}
# Where a dialect needs more than a translation. They are used as they stand.
_OWN_PATTERNS = {
    "sqlite": {
        "days": "(JULIANDAY({0}) - JULIANDAY('1970-01-01'))",
        "year": "CAST(STRFTIME('%Y', {0}) AS REAL)",
        "month": "CAST(STRFTIME('%m', {0}) AS REAL)",
    },
    "postgres": {"days": "(CAST({0} AS DATE) - DATE '1970-01-01')"},
}


def query(program: Program, dialect: str, keys: Sequence[str] = ()) -> str:
    """A row for each applicant: the `keys`, which are columns that pass through, and then the results."""
    writer = _Writer(dialect)
    key_names = [f"row_key_{place}" for place in range(len(keys))]
    tables = _tables(program, dialect, dict(zip(keys, key_names, strict=True)))
    results = {name: term.value for name, term in program.outputs.items()} | {"model": writer.text(program.name)}
    # Most databases ignore the letter case of a name.
    renamed = names_beside([key.lower() for key in keys], results)
    labels = [renamed.get(key.lower(), key) for key in keys]
    shown = [f"{name} AS {quoted_name(label, dialect)}" for name, label in zip(key_names, labels, strict=True)]
    shown += [f"{code} AS {quoted_name(name, dialect)}" for name, code in results.items()]
    comments = [f"-- {line.encode('unicode_escape').decode()}" for line in program.legend]
    if dialect == "tsql":
        # sqlcmd looks for its variables in comments too.
        comments = [line.replace("$(", "$ (") for line in comments]
    select = "SELECT\n  " + ",\n  ".join(shown)
    whole = script(tables, select) if dialect == "tsql" else one_query(tables, select, dialect)
    return "\n".join([whole, *comments, ""])


def quoted_name(name: str, dialect: str) -> str:
    """A column's name as an identifier. Raises for one that SQL Server's tools would act on."""
    if dialect == "tsql":
        sql_server.check_name(name)
    return exp.to_identifier(name, quoted=True).sql(dialect)


def _tables(program: Program, dialect: str, key_names: dict[str, str]) -> list[list[str]]:
    """What each table of workings selects from the one before it. The first selects from the applicants."""
    writer, layers = _Writer(dialect), layers_of(program.steps)
    by_name = {step.name: step for step in program.steps}
    if dialect == "tsql":
        layers = sql_server.statements(layers)
    carried = passed_on(layers, {result.value for result in program.outputs.values()})
    tables: list[list[str]] = []
    for layer, onward in zip(layers, carried, strict=True):
        if dialect == "tsql":
            sql_server.check_row([*layer, *(by_name[name] for name in onward)], len(key_names))
        if tables:
            passed = [*key_names.values(), *onward]
        else:
            passed = [f"{writer.column(key)} AS {name}" for key, name in key_names.items()]
        selected = [", ".join(passed)] if passed else []
        tables.append(selected + [f"{writer.step(step)} AS {step.name}" for step in layer])
    return tables


@cache
def _pattern(operation: str, dialect: str) -> str:
    if own := _OWN_PATTERNS.get(dialect, {}).get(operation):
        return own
    return re.sub(r"\b_(\d)\b", r"{\1}", sqlglot.transpile(_PATTERNS[operation], "duckdb", dialect)[0])


class _Writer:
    def __init__(self, dialect: str) -> None:
        self._dialect = dialect

    def step(self, step: Step) -> str:
        if step.term.kind == "number":
            return self._applied("double", self.code(step.term))
        # A blank needs a type, and a column of a temporary table would take the database's collation.
        if step.term.operation == "blank" or self._dialect == "tsql":
            return as_text(self.code(step.term), self._dialect)
        return self.code(step.term)

    def column(self, name: str) -> str:
        """With its table, or SQLite would take a column that is not there for a text."""
        return f"{TABLE}.{quoted_name(name, self._dialect)}"

    def text(self, text: str) -> str:
        """A literal that means the same whatever the connection's character set, and its setting for backslashes."""
        is_plain = text.isascii() and text.isprintable() and "\\" not in text
        if self._dialect == "tsql":
            return sql_server.text_literal(text)
        if self._dialect == "postgres" and not is_plain:
            return f"E'{''.join(map(_escaped, text))}'"
        quoted = exp.Literal.string(text).sql(self._dialect)
        if self._dialect == "mysql":
            # MariaDB can be set to take '' for NULL.
            return f"_utf8mb4{quoted}" if is_plain and text else f"_utf8mb4 X'{text.encode().hex()}'"
        return quoted

    def exactly(self, text: str, operation: str) -> str:
        """A text to be compared. Left alone, MySQL and SQL Server may overlook accents and letter case."""
        if self._dialect == "mysql" and operation not in ("like", "not_like", "is_plain"):
            # As bytes, because even its binary collation overlooks spaces at the end.
            return f"CAST({text} AS BINARY)"
        return as_text(text, self._dialect) if self._dialect in ("mysql", "tsql") else text

    def literal(self, value: float | str) -> str:
        if isinstance(value, str):
            return self.text(value)
        if value == int(value) and abs(value) < 1e9:
            return str(int(value))
        # With an exponent, every dialect takes it for a double and not for a decimal.
        return repr(value) if "e" in repr(value) else f"{value!r}e0"

    def edge(self, value: float | str) -> str:
        """A constant that a value may equal exactly. Older SQLite misreads the last bit of a few decimals."""
        if self._dialect == "sqlite" and isinstance(value, float) and _sqlite_reads(self.literal(value)) != value:
            fraction, exponent = math.frexp(value)
            return f"({int(fraction * 2**53)} * POWER(2, {exponent - 53}))"
        return self.literal(value)

    def code(self, term: Term) -> str:
        operation = term.operation
        if operation == "step":
            return term.value
        if operation == "constant":
            return self.literal(term.value)
        if operation == "case":
            branches = [(self.code(test), self.code(value)) for test, value in branches_of(term)]
            return _case(branches, self.code(term.parts[-1]))
        parts = [self.code(part) for part in term.parts]
        if operation in _COMPARING and term.parts[0].kind == "text":
            parts[0] = self.exactly(parts[0], operation)
        if operation in COMPARISONS and term.parts[1].operation == "constant":
            parts[1] = self.edge(term.parts[1].value)
        if operation in ("divide", "multiply"):
            parts[0] = self._applied("double", parts[0])
        if operation in _OPERATORS:
            return f"({f' {_OPERATORS[operation]} '.join(parts) or ('1 = 1' if operation == 'and' else '1 = 0')})"
        return self._other(term, parts)

    def _other(self, term: Term, parts: list[str]) -> str:
        match term.operation:
            case "blank":
                return "NULL"
            case "read_number":
                return number_in(self.column(term.value), self._dialect)
            case "read_text":
                return text_in(self.column(term.value), self._dialect)
            case "days" | "year" | "month":
                return self._applied(term.operation, date_in(self.column(term.value), self._dialect))
            case "is_filled":
                return f"({parts[0]} IS NOT NULL)"
            case "coalesce":
                return f"COALESCE({', '.join(parts)})"
            case "greatest":
                return f"{'MAX' if self._dialect == 'sqlite' else 'GREATEST'}({', '.join(parts)})"
            case "in" | "not_in":
                return f"({parts[0]} {_keyword(term)} ({', '.join(map(self.edge, term.value))}))"
            case "like" | "not_like":
                pattern = re.sub(r"[!\[]" if self._dialect == "tsql" else "!", r"!\g<0>", term.value)
                return f"({parts[0]} {_keyword(term)} {self.text(pattern)} ESCAPE '!')"
            case "replace":
                pairs = "".join(f", {self.text(old)}, {self.text(new)})" for old, new in term.value)
                return "REPLACE(" * len(term.value) + parts[0] + pairs
            case "is_plain":
                test, pattern = _IS_PLAIN[self._dialect]
                return test.format(parts[0], self.text(pattern))
            case "substring":
                return self._applied("substring", parts[0], *(str(int(setting)) for setting in term.value))
            case "range":
                tests = [(f"{parts[0]} <= {self.edge(edge)}", str(place)) for place, edge in enumerate(term.value)]
                return _case(tests, str(len(term.value)))
            case "lookup":
                return _case([(str(at), self.literal(item)) for at, item in enumerate(term.value)], "NULL", parts[0])
            case "map":
                return _case([(self.text(key), self.literal(item)) for key, item in term.value], "NULL", parts[0])
        return self._applied(term.operation, *parts)

    def _applied(self, operation: str, *parts: str) -> str:
        return _pattern(operation, self._dialect).format(*parts)


def _escaped(character: str) -> str:
    """In one of PostgreSQL's escape strings."""
    if character.isascii() and character.isprintable() and character not in "'\\":
        return character
    return f"\\U{ord(character):08X}"


def _keyword(term: Term) -> str:
    return term.operation.upper().replace("_", " ")


def _case(branches: list[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    words = ["CASE", subject, *(f"WHEN {test} THEN {value}" for test, value in branches)]
    if otherwise != "NULL":
        words.append(f"ELSE {otherwise}")
    return " ".join(filter(None, [*words, "END"]))


@lru_cache(maxsize=100_000)
def _sqlite_reads(literal: str) -> float:
    with closing(sqlite3.connect(":memory:")) as connection:
        return connection.execute(f"SELECT {literal}").fetchone()[0]
