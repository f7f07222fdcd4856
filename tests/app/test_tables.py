"""Tables on the screens show figures as text, and sort them as numbers."""

import pytest

from tests.books import loans
from tests.screens import enter, opened_at, shown_table, upload


@pytest.mark.slow
def test_figures_are_sorted_as_numbers_across_pages(stocked):
    leaderboard = opened_at("compare").dataframe[0]
    assert leaderboard.value["auc"].dtype == float
    assert " to " in shown_table(leaderboard)["auc"][0]
    enter(workbench := opened_at("data", "Rows"), "Sort all pages by", "amount")
    enter(workbench, "Highest first", True)
    assert workbench.dataframe[0].value["amount"].tolist() == loans(400)["amount"].nlargest(100).tolist()


@pytest.mark.slow
def test_an_upload_shows_each_columns_mean_and_total():
    upload(workbench := opened_at("data"), loans())
    figures = shown_table(workbench.dataframe[-1]).set_index("name").loc["amount"]
    assert (figures["mean"], figures["total"]) == (
        f"{loans()['amount'].mean():,.2f}",
        f"{loans()['amount'].sum():,.2f}",
    )
