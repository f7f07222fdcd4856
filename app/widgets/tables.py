"""Tables and charts on the screen, each with a download of its figures."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from creditbench.app.figures import exportable, figure, readable
from creditbench.portfolio.files.export import spreadsheet_csv

_PAGE_ROWS = 200


def download(
    table: pd.DataFrame | Callable[[], pd.DataFrame], name: str, caption: str = "Table", primary: bool = False
) -> None:
    """A button for the table as CSV. A function is called only when the button is pressed."""

    def contents() -> bytes:
        return spreadsheet_csv(exportable(table() if callable(table) else table))

    st.download_button(
        caption,
        contents,
        f"{name}.csv",
        "text/csv",
        f"download {name}",
        on_click="ignore",
        type="primary" if primary else "tertiary",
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


def _page(table: pd.DataFrame, name: str) -> pd.DataFrame:
    pages = -(-len(table) // _PAGE_ROWS)
    number = 1
    if pages > 1:
        number = st.number_input(f"Page, of {pages:,}", 1, pages, key=f"page {name} {pages}", width=160)
    return table.iloc[(number - 1) * _PAGE_ROWS : number * _PAGE_ROWS]


def _grid(shown: pd.DataFrame, labels: pd.Index, pick: str | None, **options: Any) -> Hashable | None:
    """With `pick`, a key, one row can be ticked, and its label is returned."""
    if pick is None:
        st.dataframe(shown, **options)
        return None
    # A tick belongs to these rows alone, and must not pass to whoever takes their place.
    key = f"pick {pick} {hash(tuple(labels))}"
    ticked = st.dataframe(shown, key=key, on_select="rerun", selection_mode="single-row", **options)["selection"][
        "rows"
    ]
    return labels[ticked[0]] if ticked else None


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
    shown = _page(table[[column for column in columns if column in table] or list(table)], name or "")
    config = {column: st.column_config.TextColumn(figure(column).title, help=figure(column).help) for column in shown}
    height = "content" if len(shown) <= unscrolled_rows else "auto"
    ticked = _grid(readable(shown), shown.index, pick, hide_index=True, column_config=config, height=height)
    if name:
        download(table, name)
    return ticked


def rows(table: pd.DataFrame, name: str, pick: str | None = None) -> Any:
    """A user's own rows, exactly as they are. `pick` is as in `figures`."""
    shown = _page(table, name)
    return _grid(shown, shown.index, pick, placeholder="")


def rationales(table: pd.DataFrame, name: str) -> None:
    """A table with rows tall enough for their texts."""
    shown = readable(_page(table, name)[["row", "outcome", "pd", "rationale", "flags"]])
    widths = {"row": 50, "outcome": 70, "pd": 60, "rationale": 620, "flags": 300}
    config = {c: st.column_config.TextColumn(figure(c).title, help=figure(c).help, width=w) for c, w in widths.items()}
    st.dataframe(shown, hide_index=True, column_config=config, row_height=96, height=min(38 + 96 * len(shown), 520))
    download(table, name)
