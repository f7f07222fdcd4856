import duckdb
import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench import InputError
from creditbench.portfolio.expressions.evaluation import evaluate
from creditbench.portfolio.expressions.scope import Scope

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "a": RANDOM.integers(-3, 9, 200) / 2,
        "b": RANDOM.integers(1, 5, 200).astype(float),
        "net pay": RANDOM.integers(0, 3, 200) * 700.0,
        "default": RANDOM.integers(0, 2, 200).astype(float),
        "status": RANDOM.choice(["Written off", "current", "it's late"], 200),
        "sold": RANDOM.choice(["Yes", "No"], 200),
        "opened": pd.Timestamp("2023-11-20") + pd.to_timedelta(RANDOM.integers(0, 90, 200), "D"),
    }
).mask(RANDOM.random((200, 7)) < 0.15)
PORTFOLIO = creditbench.load(TABLE)
AS_IN_SQL = [
    "a + b * 2 - 1",
    "-a / b",
    "a % b",
    "ROUND(a / b, 1) + CEIL(a) + FLOOR(a) + ABS(a) + ROUND(a)",
    "POWER(b, a) + POWER(a, 2) + EXP(a) + LN(b) + LOG10(b) + SQRT(b)",
    "POWER(NULLIF(a, 0), -1) + POWER(NULLIF(a, 0), 0) + POWER(NULLIF(a, 0), b - 3)",
    "GREATEST(a, b, 2) + LEAST(a, b)",
    'COALESCE(a, "net pay", 7) + NULLIF(b, 2)',
    "a > 1 AND b <= 2",
    "NOT (a > 1 OR b = 2)",
    "a NOT BETWEEN 0 AND b",
    "b NOT IN (1, 3) OR a IN (b, 0.5)",
    "a IS NULL OR b IS NOT NULL",
    "(a > 1) IS NOT TRUE",
    "CASE WHEN a > 2 THEN 'high' WHEN b > 2 THEN status END",
    "CASE b WHEN 1 THEN 10 WHEN 2 THEN a ELSE 0 END",
    "status = 'it''s late' OR status NOT LIKE '%off'",
    "LENGTH(TRIM(status)) > 8 AND UPPER(SUBSTRING(status, 1, 2)) <> 'IT'",
    "status LIKE '%t%t_n%f' OR status LIKE '[c]%' OR status LIKE '*' OR status LIKE 'it?s%'",
    "LOWER(LEFT(status, 3))",
    "opened >= '2024-01-01' AND opened < DATE '2024-02-01'",
    "YEAR(opened) * 12 + MONTH(opened)",
]


def values_of(text):
    return evaluate(Scope.of(PORTFOLIO.schema.columns, PORTFOLIO.table).value(text, "the test"), PORTFOLIO.table)


@pytest.mark.parametrize("text", AS_IN_SQL)
def test_an_expression_gives_what_duckdb_gives(text):
    ours, theirs = values_of(text), duckdb.from_df(TABLE).select(text).df().iloc[:, 0]
    pd.testing.assert_series_equal(ours, theirs.astype(ours.dtype), check_names=False)


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        ("status = 'WRITTEN  OFF'", "status = 'Written off'"),
        ("UPPER(status) = 'written off.'", "status = 'Written off'"),
        ("status LIKE 'WRITTEN  %F.'", "status = 'Written off'"),
        ("(a > 1) = (b > 1) AND opened + 30 > '2024-01-31'", "(a > 1) + (b > 1) <> 1 AND opened > '2024-01-01'"),
        ("sold OR default", "sold = 'Yes' OR \"default\" = 1"),
        ("sold = 1", "sold = 'Yes'"),
        ("[net pay] + `net pay` + NET_PAY", '3 * "net pay"'),
        ('b / "net pay"', 'b / NULLIF("net pay", 0)'),
        ("LN(a)", "CASE WHEN a > 0 THEN LN(a) END"),
        ("DATEDIFF('2024-03-01', opened) > 60", "opened < '2024-01-01'"),
    ],
)
def test_names_and_values_are_taken_as_people_type_them(text, same_as):
    assert values_of(text).equals(values_of(same_as))
    assert values_of(text).nunique() > 1


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("a > 1; DROP TABLE runs", "single expression"),
        ("(SELECT 1)", "single expression"),
        ("DELETE FROM runs", "not allowed"),
        ("read_text('loans.csv')", "`READ_TEXT.*not allowed"),
        ("RANDOM() > 0.5", "not allowed"),
        ("SUM(a)", "not allowed"),
        ("a IN runs", "not a form"),
        ("statsu = 'late'", "Did you mean 'status'"),
        ('status = "late"', "single quotes"),
        ("net pay > 1", "character|double quotes"),
        ("a > < 2", "character 5"),
        ("status = 'late", "never closed"),
        ("status > 3", "`.status.` holds text"),
        ("opened > '03/04/2024'", "such as '2024-12-31'"),
        ("a = NULL", "IS NULL"),
        ("LOG(a)", "LN or LOG10"),
        ("IIF(a > 1, 1, 'x')", "mixes numbers and text"),
        ("status AND a > 1", "no condition"),
        ("(" * 900 + "a" + ")" * 900, "nested too deeply"),
        ("GREATEST(" + "a, " * 40 + "b)", "nested too deeply"),
        ("a" + " > 1" * 60, "nested too deeply"),
        ("DATE(" * 19 + "opened" + ")" * 19, "nested too deeply"),
        ("SUBSTRING(status)", "needs whole numbers"),
        ("opened > 2024-01-01", "single quotes, year first"),
        ("opened > 01/02/2024", "single quotes, year first"),
        ("opened BETWEEN 2024-1-1 AND 2024-2-1", "single quotes, year first"),
        ("opened >= 2024", "date with a number"),
        ("opened >= '20240101'", "date with a number"),
        ("opened > a", "date with a number"),
        ("YEAR(opened) > '2024-01-01'", "date with a number"),
        ("opened - opened > '2024-01-01'", "date with a number"),
        ("DATEDIFF(2024-01-01, opened) > 90", "where a date is needed"),
        ("2024-01-01 - opened > 90", "single quotes, year first|no meaning for a date"),
        ("opened - 2024-01-01", "is arithmetic and no date"),
        ("COALESCE(opened, 0) > '2024-01-01'", "mixes a date and a number"),
        ("1<a<2", "Write 1 < .a. AND .a. < 2"),
        ("1 <= a = b", "chains two comparisons"),
        ("a BETWEEN 2 AND -1", "Write .a. BETWEEN -1 AND 2"),
        ("a = 1 OR 2", "x IN"),
        ("status = 'current' OR 'late'", "x IN"),
        ("opened AND a > 1", "no condition"),
        ("a - 1 AND b > 1", "no condition"),
        ("'status' = 'current' OR a > 1", "uses no column"),
        ("-- a note", "only a comment"),
    ],
)
def test_a_wrong_expression_gets_a_message_that_points_at_the_fault(text, fault):
    with pytest.raises(InputError, match=fault):
        values_of(text)


def test_a_derived_column_is_a_date_or_a_number_as_its_expression_is():
    derive = ["due=opened + 30", "wait=due - opened"]
    assert creditbench.load(TABLE, derive=derive, exclude="Late=due > '2024-03-01' AND wait > 5").excluded.any()
    for slip in ("due > 2024", "wait > '2024-03-01'"):
        with pytest.raises(InputError, match="date with a number"):
            creditbench.load(TABLE, derive=derive, exclude=f"Late={slip}")
