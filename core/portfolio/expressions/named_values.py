"""The values that an expression looks for by name, which may be one borrower's."""

from collections.abc import Collection, Iterator

from sqlglot import exp

from creditbench.portfolio.expressions.parsing import DIALECT, parse


def value_tests(text: str, names: Collection[str]) -> Iterator[str]:
    """A condition for each value or pattern that the expression tests for. A limit, as in `age < 21`, is none.

    >>> list(value_tests("amount < 500 OR kind IN ('fraud', 'staff')", ["amount", "kind"]))
    ['"kind" = \\'fraud\\'', '"kind" = \\'staff\\'']
    """
    for node in parse(text, names).walk():
        match node:
            case exp.Like() | exp.ILike():
                sign, values = "LIKE", [node.expression]
            case exp.EQ() | exp.NEQ() | exp.Nullif():
                sign, values = "=", [node.expression]
            case exp.In():
                sign, values = "=", node.expressions
            case exp.Case() if node.this:
                sign, values = "=", [branch.this for branch in node.args["ifs"]]
            case _:
                continue
        for value in values:
            yield f"{node.this.sql(DIALECT)} {sign} {value.sql(DIALECT)}"
