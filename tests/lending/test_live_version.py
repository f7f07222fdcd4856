"""One version of a name is live, and the bare name means it."""

import json

import pytest

import creditbench
from creditbench import InputError, Model
from creditbench.store.store import Store
from tests.books import loans, portfolio_of
from tests.stores import fitted_once
from tests.wording import says


@fitted_once
def run():
    run = creditbench.run(portfolio_of(), scorers="logistic")
    for cutoff in (0.2, 0.3, 0.4):
        run.choose_cutoff("logistic", cutoff=cutoff)
        run.freeze("logistic", "personal")
    return run


def promote(*numbers):
    for number in numbers:
        Model(f"personal@{number}").promote()


def test_nothing_is_live_until_it_is_promoted(run):
    with pytest.raises(InputError, match="creditbench promote personal@3"):
        Model("personal")


def test_a_promotion_says_what_changes_and_is_logged(run, cli):
    promote(1)
    done = json.loads(cli("promote", "personal@3", "--reason", "Minute 12", "--by", "Risk", "--json").stdout)
    assert (done["previous"], done["live"]) == ("personal@1", "personal@3")
    assert says(done["changes"], "differs", what="cut-off", old="20%", new="40%")
    log = json.loads(cli("log", "personal", "--json").stdout)
    assert log["model"] == "personal@3"
    assert [entry["live"] for entry in log["promotions"]] == ["personal@1", "personal@3"]
    assert (log["promotions"][1]["person"], log["promotions"][1]["reason"]) == ("Risk", "Minute 12")


def test_commands_take_the_bare_name_and_label_with_the_number(run, cli, tmp_path):
    promote(2)
    file = tmp_path / "new.csv"
    loans(5).to_csv(file, index=False)
    assert (
        json.loads(cli("score", "personal", file, "--out", tmp_path / "o.csv", "--json").stdout)["model"]
        == "personal@2"
    )
    assert json.loads(cli("compare", "personal", "personal@3", file, "--json").stdout)["first"] == "personal@2"
    assert [each["live"] for each in json.loads(cli("runs", "--json").stdout)["versions"]] == [False, True, False]


def test_undoing_goes_back_one_promotion_at_a_time(run):
    promote(1, 3, 3, 2)
    assert [Model("personal").undo_promotion()["live"] for _ in range(3)] == ["personal@3", "personal@1", None]
    with pytest.raises(InputError, match="not live"):
        Model("personal@1").undo_promotion()


def test_the_live_version_cannot_be_deleted_and_a_deleted_one_never_comes_back(run, cli):
    promote(1, 2, 3)
    assert "is live" in cli("delete", "personal", "--yes").stderr
    Store().versions.delete("personal@2")
    assert Model("personal").undo_promotion()["live"] is None


def test_an_open_model_stays_its_version_and_warns(run):
    promote(1)
    model = Model("personal")
    promote(2)
    with pytest.warns(UserWarning, match="personal@1") as warned:
        decided = model.decide(loans(1).iloc[0].to_dict())
    assert says(str(warned[0].message), "no-longer-live")
    assert decided["model"] == "personal@1"
    assert not model.is_live
