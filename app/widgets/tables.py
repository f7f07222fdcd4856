"""Tables and charts on the screen, each with a download of its figures."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from creditbench.app.figures import estimate_parts, exportable, figure, readable
from creditbench.metrics.estimate import Estimate
from creditbench.portfolio.files.export import spreadsheet_csv
from creditbench.portfolio.values.cells import Cells

_PAGE_ROWS = 100
_BELOW_ALL = -1e15
# No column of a file has this name, because names are trimmed.
_ROW = "Row "


def download(
    table: pd.DataFrame | Callable[[], pd.DataFrame], name: str, caption: str = "Table", primary: bool = False
) -> None:
    """A button for the table as CSV. A function is called only when the button is pressed."""

    def contents() -> bytes:
        return spreadsheet_csv(exportable(table() if callable(table) else table))

    file_button(caption, contents, f"{name}.csv", "primary" if primary else "tertiary")


def file_button(
    caption: str,
    contents: bytes | Callable[[], bytes],
    name: str,
    look: Literal["primary", "secondary", "tertiary"] = "secondary",
    explanation: str | None = None,
) -> None:
    """A button that downloads a file. A function is called only when it is pressed."""
    st.download_button(
        caption,
        contents,
        name,
        key=f"download {name}",
        help=explanation,
        on_click="ignore",
        type=look,
        icon=":material/download:",
    )


def chart(drawn: go.Figure, table: pd.DataFrame, name: str) -> None:
    """A chart, with a download of the table that it was drawn from."""
    st.plotly_chart(
        drawn,
        key=f"chart {name}",
        config={"displaylogo": False, "showSendToCloud": False, "modeBarButtons": [["toImage"]]},
    )
    download(table, name)


def _sort_keys(values: pd.Series) -> pd.Series:
    """A column of figures as numbers, whether they are estimates or the text of a file. Any other stays as it is."""
    if len(values) and isinstance(values.iloc[0], Estimate):
        return estimate_parts(values)["value"]
    if pd.api.types.is_bool_dtype(values) or pd.api.types.is_datetime64_any_dtype(values):
        return values
    if values.dtype == "str":
        cells = Cells(values.fillna(""))
        is_numeric = cells.numbers.readable.all() and not cells.numbers.blank.all()
        return pd.Series(cells.numbers.values(None)[cells.codes], values.index) if is_numeric else values
    if pd.api.types.infer_dtype(values) in ("floating", "integer", "mixed-integer-float"):
        return values.astype(float)
    return values


def _page(table: pd.DataFrame, name: str, titled: Callable[[str], str] = str) -> pd.DataFrame:
    """A click on a column's head sorts only the rows in sight, so a long table gets an order of its own."""
    pages = -(-len(table) // _PAGE_ROWS)
    if pages <= 1:
        return table
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.number_input(f"Page, of {pages:,}", 1, pages, key=f"page {name} {pages}", width=150)
        by = st.selectbox(
            "Sort all pages by", list(table), None, titled, f"sort {name}", placeholder="As it is", width=220
        )
        if by is not None:
            is_falling = st.toggle("Highest first", key=f"falling {name}")
            keys = _sort_keys(table[by]).reset_index(drop=True)
            table = table.iloc[keys.sort_values(ascending=not is_falling, kind="stable").index]
    return table.iloc[(number - 1) * _PAGE_ROWS : number * _PAGE_ROWS]


def _sortable(table: pd.DataFrame, words: pd.DataFrame) -> Any:
    """It shows the `words`, and sorts figures by their values."""
    keys = {name: _sort_keys(values).reset_index(drop=True) for name, values in table.items()}
    numbers = {name: own for name, own in keys.items() if pd.api.types.is_float_dtype(own)}
    # The grid shows nothing for a blank, so one that has words takes a number below all others.
    numbers = {name: own.mask(own.isna() & (words[name] != ""), _BELOW_ALL) for name, own in numbers.items()}
    styled = pd.DataFrame({name: numbers.get(name, words[name]) for name in table}).style
    for name, own in numbers.items():
        usual = dict(zip(own, words[name], strict=True))
        styled.format(lambda value, usual=usual: usual.get(value, ""), subset=[name])
        # Equal values may differ in their intervals.
        for row in np.flatnonzero([usual.get(value, "") for value in own] != words[name].to_numpy()):
            styled.format(lambda _, word=words[name][row]: word, subset=([row], [name]))
    return styled


def _grid(table: pd.DataFrame, words: pd.DataFrame, pick: str | None, **options: Any) -> Hashable | None:
    """With `pick`, a key, one row can be ticked, and its label is returned."""
    options |= {"hide_index": True, "placeholder": ""}
    if pick is None:
        st.dataframe(_sortable(table, words), **options)
        return None
    # A tick belongs to these rows alone, and must not pass to whoever takes their place.
    key = f"pick {pick} {hash(tuple(table.index))}"
    event = st.dataframe(_sortable(table, words), key=key, on_select="rerun", selection_mode="single-row", **options)
    ticked = event["selection"]["rows"]
    return table.index[ticked[0]] if ticked else None


def _title(name: str) -> str:
    return figure(name).title


def _head(name: str, width: int | None = None) -> Any:
    return st.column_config.Column(_title(name), help=figure(name).help, width=width, alignment="left")


def figures(
    table: pd.DataFrame,
    name: str | None,
    columns: Sequence[str] = (),
    pick: str | None = None,
    unscrolled_rows: int = 15,
) -> Any:
    """With titles, help and intervals. Given a name, the whole table can be downloaded under it.

    With `pick`, a key, one row can be ticked, and its label is returned.
    """
    table_shown = table[[column for column in columns if column in table] or list(table)]
    shown = _page(table_shown, name or pick or " ".join(table_shown), _title)
    config = {column: _head(column) for column in shown}
    height = "content" if len(shown) <= unscrolled_rows else 360
    ticked = _grid(shown, readable(shown), pick, column_config=config, height=height)
    if name:
        download(table, name)
    return ticked


def rows(table: pd.DataFrame, name: str, pick: str | None = None, wide: Sequence[str] = ()) -> Any:
    """A user's own rows, exactly as they are, each after its number. `pick` is as in `figures`."""
    config = {column: st.column_config.Column(width=230) for column in wide}
    shown = _page(table, name).copy()
    shown.insert(0, _ROW, shown.index)
    return _grid(shown, shown.astype("str").fillna("").reset_index(drop=True), pick, column_config=config)


def rationales(table: pd.DataFrame, name: str) -> None:
    """A table with rows tall enough for their texts."""
    widths = {"row": 50, "outcome": 70, "pd": 60, "rationale": 440, "applicant": 440, "flags": 220}
    shown = _page(table[list(widths)], name, _title)
    config = {column: _head(column, width) for column, width in widths.items()}
    _grid(shown, readable(shown), None, column_config=config, row_height=84, height=min(38 + 84 * len(shown), 500))
    download(table, name)
