"""SQL Server's and Excel's limits. Neither can be run here, so the files are parsed and measured."""

import codecs
from itertools import pairwise

import numpy as np
import openpyxl
import pytest
import sqlglot
from openpyxl.formula import Tokenizer
from sqlglot import exp

import creditbench
from creditbench.errors import InputError
from creditbench.exports import sql, sql_server
from creditbench.exports.program import Program, Step, Steps, lookup, range_of, read
from creditbench.portfolio.expressions.terms import Term, case, constant, number, truth
from tests.books import loans, portfolio_of
from tests.exports import targets
from tests.exports.test_equality import Trial


def nested(levels, template, innermost):
    for level in range(levels):
        innermost = template.format(level=level, inner=innermost)
    return innermost


LADDER = "CASE " + " ".join(f"WHEN amount < {150 * rung} THEN {rung}" for rung in range(1, 81)) + " ELSE 81 END"
DEEP_RULES = [
    "Deep=" + nested(14, "CASE WHEN amount > {level}00 THEN {inner} ELSE {level} END", "term") + " > 40",
    "Tangled=" + nested(12, "amount > {level}00 AND (term < {level} OR {inner})", "previous_late > 1"),
]


def frozen(folder, rules, **options):
    table = loans(300)
    book = portfolio_of(table, **options), table, table, {"cutoff": 0.3, "decline_when": rules}
    return Trial(creditbench.run(book[0], scorers="woe"), book, "woe", folder)


def case_depth(node):
    below = max(map(case_depth, node.iter_expressions()), default=0)
    return below + isinstance(node, exp.Case | exp.Coalesce | exp.Nullif)


def function_depth(formula):
    depth = deepest = 0
    for token in Tokenizer(formula).items:
        if token.type == token.FUNC:
            depth += 1 if token.subtype == token.OPEN else -1
            deepest = max(deepest, depth)
    return deepest


def selects_in(script):
    return [statement for statement in sqlglot.parse(script, "tsql") if isinstance(statement, exp.Select)]


def expanded_terms(selects):
    """For each SELECT: its identifiers and constants, with any named query put in wherever it is used."""
    counts = []
    for statement in selects:
        sizes = {}
        for select in [*(cte.this for cte in statement.ctes), statement]:
            leaves = {
                each.alias_or_name: each.find_all(exp.Identifier, exp.Literal, exp.National) for each in select.selects
            }
            sizes = {name: sum(sizes.get(leaf.name, 1) for leaf in found) for name, found in leaves.items()}
            counts.append(sum(sizes.values()))
    return counts


def assert_each_table_has_what_the_next_reads(selects):
    for earlier, later in pairwise(selects):
        assert later.args["from_"].this.name == earlier.args["into"].this.name
        assert {column.name for column in later.find_all(exp.Column)} <= set(earlier.named_selects)


@pytest.mark.slow
def test_deep_rules_and_derived_columns_are_flattened_for_sql_server_and_excel(tmp_path):
    trial = frozen(tmp_path, DEEP_RULES, derive=f"rung={LADDER}")
    assert trial.scored["flags"].str.contains("Deep").any()
    assert trial.scored["flags"].str.contains("Tangled").any()
    trial.check(targets.in_sqlite, "sql")

    trial.model.export(tmp_path / "card.sql", "sql", dialect="tsql")
    assert (tmp_path / "card.sql").read_bytes().startswith(codecs.BOM_UTF8)
    selects = selects_in((tmp_path / "card.sql").read_text("utf-8-sig"))
    assert max(map(case_depth, selects)) <= 10
    assert max(expanded_terms(selects)) <= 65_535
    assert_each_table_has_what_the_next_reads(selects)

    trial.model.export(tmp_path / "card.xlsx", "xlsx")
    workings = openpyxl.load_workbook(tmp_path / "card.xlsx", read_only=True)["Workings"]
    (formulas,) = workings.iter_rows(min_row=2, max_row=2, values_only=True)
    assert max(map(function_depth, formulas)) <= 64


@pytest.mark.slow
def test_a_rule_too_long_for_a_formula_is_refused_by_its_name(tmp_path):
    trial = frozen(tmp_path, ["Listed sums=" + " OR ".join(f"amount + term = {total}" for total in range(150))])
    with pytest.raises(InputError, match="'Listed sums' is too long for a spreadsheet"):
        trial.model.export(tmp_path / "card.xlsx", "xlsx")


def test_no_text_or_name_is_a_command_or_a_variable_to_sqlcmd():
    steps = Steps()
    flag = steps.named("flag", constant("it's\nGO\n$(HOME)"))
    program = Program("$(model)", [], steps.steps, {"flag": flag}, None, {}, [])
    script = sql.query(program, "tsql")
    assert "$(" not in script
    assert "GO" not in script.splitlines()
    assert "N'it''s' + NCHAR(10) + N'GO' + NCHAR(10) + N'' + NCHAR(36) + N'(HOME)'" in script
    with pytest.raises(InputError, match="Rename it"):
        sql.query(program, "tsql", keys=["$(id)"])


def sum_of_lookups(count, length):
    """Of the position in the column x. The lookups all stand in one layer."""
    steps = Steps()
    position = steps.named("value", read("number", "x"))
    found = [steps.named("points", lookup(position, np.arange(length) + start), "x") for start in range(count)]
    total = steps.named("pd", number("add", 0, steps.folded("add", found)))
    return Program("sum", [], steps.steps, {"pd": total}, None, {}, [])


@pytest.mark.parametrize(
    "term",
    [
        read("number", "x"),
        read("text", "x"),
        Term("days", "number", value="x"),
        range_of(read("number", "x"), range(9)),
        Term("replace", "text", (constant("a"),), [("b", "c"), ("d", "e")]),
        Term("substring", "text", (constant("a"),), (1, 2)),
        case([(truth("like", "a", value="a%"), 1), (truth("is_plain", "a"), 2)], 0),
    ],
    ids=lambda term: term.operation,
)
def test_the_count_of_terms_is_never_too_low(term):
    program = Program("one", [], [Step("one", term)], {"pd": Term("step", term.kind, value="one")}, None, {}, [])
    assert expanded_terms(selects_in(sql.query(program, "tsql")))[0] <= sql_server.terms_in(term)


def test_a_layer_too_large_for_one_statement_is_split(monkeypatch):
    monkeypatch.setattr(sql_server, "_MOST_TERMS_OF_STEPS", 500)
    selects = selects_in(sql.query(sum_of_lookups(30, 20), "tsql"))
    counts = expanded_terms(selects)
    assert sum(counts) > 1_000
    assert max(counts) <= 500
    assert_each_table_has_what_the_next_reads(selects)


@pytest.mark.parametrize(("count", "length", "cause"), [(1, 33_000, "65,535 identifiers"), (1_100, 2, "8,060 bytes")])
def test_a_model_beyond_sql_servers_limits_is_refused_with_the_cause(count, length, cause):
    with pytest.raises(InputError, match=f"too large for SQL Server.*{cause}"):
        sql.query(sum_of_lookups(count, length), "tsql")


def test_more_tables_than_mysql_allows_are_refused():
    steps = Steps()
    value = steps.named("value", read("number", "x"))
    for _ in range(61):
        value = steps.named("value", number("add", value, 1))
    with pytest.raises(InputError, match="too deep for MySQL"):
        sql.query(Program("chain", [], steps.steps, {"pd": value}, None, {}, []), "mysql")
