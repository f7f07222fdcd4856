"""How a query reads an input column, whatever its type in the database.

A database's own cast is not enough. MySQL and SQL Server cast an empty text to 0, PostgreSQL stops at the first text
that is no number, and all of them turn a single-precision 0.3 into 0.30000001, which lies in the next bin. So a number
or a date is read from the column's text, and is blank unless that text is plainly one.
"""

from collections.abc import Callable

# Short enough never to overflow a double.
_NUMBER = "[-+]?([0-9]{1,40}([.][0-9]{0,40})?|[.][0-9]{1,40})([eE][-+]?[0-9]{1,2})?"
_DAY_OF_ANY_YEAR = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_LEAP_YEAR = "[1-9][0-9](0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00"
# Only days that the calendar has: PostgreSQL stops at any other, and MySQL's answer depends on its sql_mode.
_DAY = f"[1-9][0-9]{{3}}-({_DAY_OF_ANY_YEAR})|({_LEAP_YEAR})-02-29"
_IS_A_NUMBER = f"'^ *({_NUMBER}) *$'"
# As a text, 1.234 may be a thousand.
_IS_AMBIGUOUS = "'^ *[-+]?[1-9][0-9]{0,2}[.][0-9]{3} *$'"
_IS_A_DAY = f"'^ *({_DAY})([ T][0-9][-+0-9:.Z]*)? *$'"
_AS_TEXT = {
    "sqlite": "CAST({} AS TEXT)",
    "duckdb": 'CAST({} AS TEXT) COLLATE "binary"',
    "postgres": 'CAST({} AS TEXT) COLLATE "default"',
    "mysql": "CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin",
    "tsql": "CAST({} AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2",
    "spark": "CAST({} AS STRING)",
}


def as_text(value: str, dialect: str) -> str:
    """Any value as a text in which é is not e, and A is not a."""
    return _AS_TEXT[dialect].format(value)


def text_in(column: str, dialect: str) -> str:
    """The column's text."""
    if dialect == "mysql":
        # The text of a BIT is the byte 0 or 1, and not the digit.
        digit = f"CASE CAST({column} AS BINARY) WHEN X'00' THEN _utf8mb4'0' WHEN X'01' THEN _utf8mb4'1'"
        return as_text(f"{digit} ELSE CONVERT({column} USING utf8mb4) END", dialect)
    return as_text(column, dialect)


def number_in(column: str, dialect: str) -> str:
    """The column as a double. A single-precision number is taken for the shortest decimal that gives it."""
    text = text_in(column, dialect)
    match dialect:
        case "sqlite":
            return _number_in_sqlite(column)
        case "postgres":
            is_ambiguous = f"{text} ~ {_IS_AMBIGUOUS} AND JSON_TYPEOF(TO_JSON({column})) = 'string'"
            return _unless(is_ambiguous, f"CAST(SUBSTRING({text} FROM {_IS_A_NUMBER}) AS DOUBLE PRECISION)")
        case "mysql":
            return _number_in_mysql(column)
        case "tsql":
            return _number_in_sql_server(column)
    fits = "REGEXP_MATCHES" if dialect == "duckdb" else "REGEXP_LIKE"
    is_ambiguous = f"{fits}({text}, {_IS_AMBIGUOUS}) AND TYPEOF({column}) IN ('VARCHAR', 'string')"
    return _unless(f"NOT {fits}({text}, {_IS_A_NUMBER}) OR ({is_ambiguous})", f"TRY_CAST({text} AS DOUBLE)")


def date_in(column: str, dialect: str) -> str:
    """The column as a date. A text must start with the year, since nothing says what 03/04/2021 means."""
    match dialect:
        case "postgres":
            # A date's own text depends on the DateStyle setting, and its JSON does not.
            text = as_text(f"TO_JSON({column}) #>> '{{}}'", dialect)
            return f"CAST(SUBSTRING({text} FROM {_IS_A_DAY}) AS DATE)"
        case "mysql":
            text = as_text(column, dialect)
            return f"CASE WHEN {text} REGEXP {_IS_A_DAY} THEN CAST(LEFT(TRIM({text}), 10) AS DATE) END"
        case "tsql":
            text = f"CONVERT(NVARCHAR(10), {column}, 23)"
            return f"CASE WHEN {text} LIKE '____-__-__' THEN TRY_CONVERT(DATE, {text}, 23) END"
        case "sqlite":
            return _date_in_sqlite(column)
    return f"TRY_CAST(REGEXP_EXTRACT({as_text(column, dialect)}, {_IS_A_DAY}, 1) AS DATE)"


def _unless(test: str, value: str) -> str:
    return f"CASE WHEN {test} THEN NULL ELSE {value} END"


def _number_in_sqlite(column: str) -> str:
    real = f"CAST({column} AS REAL)"
    has_three_decimals = f"LTRIM(TRIM({column}), '+-') GLOB '[1-9]*.[0-9][0-9][0-9]'"
    is_ambiguous = f"TYPEOF({column}) = 'text' AND {has_three_decimals} AND ABS({real}) < 1000"
    # SQLite would cast any text to 0. Only a number, or a text that is one, equals its own cast.
    return f"CASE WHEN {is_ambiguous} THEN NULL WHEN {real} = {column} AND ABS({real}) < 1e308 THEN {real} END"


def _date_in_sqlite(column: str) -> str:
    """The day as it is written. SQLite's DATE would shift it by an offset, and take 30 February or a number for one."""
    text = f"TRIM({column})"
    day = f"SUBSTR({text}, 1, 10)"
    has_a_time = (
        f"SUBSTR({text}, 11) GLOB '[T ][0-9]*' AND SUBSTR({text}, 12) NOT GLOB '*[^-+0-9:.Z]*' "
        f"AND TIME({text}) IS NOT NULL"
    )
    return f"CASE WHEN DATE({day}, '+0 days') = {day} AND (LENGTH({text}) = 10 OR ({has_a_time})) THEN {day} END"


def _number_in_mysql(column: str) -> str:
    text, is_text = as_text(column, "mysql"), f"CHARSET({column}) <> 'binary'"
    stored, shown = f"CAST({column} AS DOUBLE)", f"CAST(CAST({column} AS CHAR) AS DOUBLE)"

    def is_stored_so(decimal: str) -> str:
        return f"CAST({decimal} AS FLOAT) = CAST({stored} AS FLOAT)"

    tests = [
        f"WHEN CAST({column} AS BINARY) IN (X'00', X'01') THEN ASCII(CAST({column} AS BINARY))",
        f"WHEN ({text} REGEXP {_IS_A_NUMBER}) IS NOT TRUE THEN NULL",
        f"WHEN {text} REGEXP {_IS_AMBIGUOUS} AND {is_text} THEN NULL",
        f"WHEN {is_text} THEN CAST(TRIM({text}) AS DOUBLE)",
        f"WHEN {shown} = {stored} THEN {stored}",
    ]
    return _shortest_decimal(tests, stored, shown, is_stored_so)


def _number_in_sql_server(column: str) -> str:
    text = as_text(column, "tsql")
    stored, shown = f"TRY_CAST({column} AS FLOAT)", f"TRY_CAST({text} AS FLOAT)"
    tests = [
        f"WHEN {text} NOT LIKE '%[0-9]%' THEN NULL",
        f"WHEN {shown} = {stored} OR DATALENGTH({column}) <> 4 THEN {stored}",
    ]
    return _shortest_decimal(tests, stored, shown, lambda decimal: f"TRY_CAST({decimal} AS REAL) = {stored}")


def _shortest_decimal(first_tests: list[str], stored: str, shown: str, is_stored_so: Callable[[str], str]) -> str:
    """These two databases show six digits of a single-precision number, which may have been given more."""
    longer = [f"ROUND({stored}, {digits - 1} - FLOOR(LOG10(ABS({stored}))))" for digits in (7, 8)]
    tests = [f"WHEN {is_stored_so(decimal)} THEN {decimal}" for decimal in (shown, *longer)]
    return " ".join(["CASE", *first_tests, *tests, f"ELSE {stored} END"])
