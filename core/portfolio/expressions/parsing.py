"""From an expression's text to sqlglot's tree, with messages that point at a fault."""

from collections.abc import Collection
from itertools import accumulate

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from creditbench.errors import InputError
from creditbench.portfolio.values.text import find_name

# This dialect takes names in "quotes", `backticks` and [brackets] alike.
DIALECT = "sqlite"
_LONGEST, _DEEPEST = 4000, 20
# The parser reads some forms twice, so each level of nesting can double the nodes that it makes.
_MOST_NODES = 20_000
_TOO_DEEP = "it is nested too deeply. Split it into derived columns."
_GRAMMAR = {"and", "or", "not", "in", "is", "null", "like", "between", "case", "when", "then", "else", "end", "as"}


def parse(text: str, names: Collection[str]) -> exp.Expr:
    """One expression. `names` are the columns, which may be words that SQL reserves, such as `default`."""
    if not text.strip() or len(text) > _LONGEST:
        raise InputError(f"it must have between 1 and {_LONGEST:,} characters.")
    dialect = Dialect.get_or_raise(DIALECT)
    try:
        tokens = dialect.tokenize(text)
    except TokenError:
        raise InputError("a quote or a bracket is never closed.") from None
    if not tokens:
        raise InputError("it holds only a comment.")
    if any(token.token_type in (TokenType.SEMICOLON, TokenType.SELECT) for token in tokens):
        raise InputError("it must be a single expression, with no statement or query.")
    depths = accumulate({TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0) for token in tokens)
    if max(depths) > _DEEPEST:
        raise InputError(_TOO_DEEP)
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if _is_a_column(token, following, names):
            token.token_type = TokenType.IDENTIFIER
    try:
        (tree,) = dialect.parser(max_nodes=_MOST_NODES).parse(tokens, text)
    except ParseError as error:
        if str(error).startswith("Maximum number"):
            raise InputError(_TOO_DEEP) from None
        fault = error.errors[0] if error.errors else {}
        before, here = fault.get("start_context") or "", fault.get("highlight") or ""
        raise InputError(f"something is missing or out of place at {here!r}, character {len(before) + 1}.") from None
    if tree is None:
        raise InputError("it holds no expression.")
    return tree


def _is_a_column(token: Token, following: Token | None, names: Collection[str]) -> bool:
    if token.token_type in (TokenType.STRING, TokenType.NUMBER) or token.text.lower() in _GRAMMAR:
        return False
    is_applied = following is not None and following.token_type in (TokenType.L_PAREN, TokenType.STRING)
    return token.text.isidentifier() and not is_applied and find_name(token.text, names) is not None


def operands_of(node: exp.Expr) -> list[exp.Expr]:
    """What an operator or a function is applied to."""
    named = [node.args.get(key) for key in ("this", "expression", "decimals", "low", "high")]
    return [part for part in (*named, *node.expressions) if part]


def results_of(node: exp.Expr) -> list[exp.Expr]:
    """The values among which a node chooses, if it does. A missing ELSE is NULL."""
    match node:
        case exp.Coalesce() | exp.Nullif() | exp.Greatest() | exp.Least():
            return operands_of(node)
        case exp.If():
            return [node.args["true"], node.args.get("false") or exp.null()]
        case exp.Case():
            return [*(each.args["true"] for each in node.args["ifs"]), node.args.get("default") or exp.null()]
    return []


def refusal(node: exp.Expr, fault: str) -> InputError:
    """The error for one part of an expression, which it quotes."""
    return InputError(f"`{node.sql(DIALECT)[:80]}` {fault}.")
