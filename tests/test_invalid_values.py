"""A value that is not valid is refused in plain words, and grades and budgets are read as people type them."""

import pytest

import creditbench
from creditbench import InputError
from creditbench.binning.plan import read_bins
from creditbench.lending.policy import Policy
from creditbench.llm.settings import LLMSettings
from creditbench.studies.settings import AblationSettings, CurveSettings, RunSettings
from tests.books import portfolio_of


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (CurveSettings, {"budgets": "10,x"}, "'x' is not valid for the budgets: it must be a whole number or 'all'."),
        (CurveSettings, {"budgets": "-5"}, "'-5' is not valid for the budgets: it must be at least 0 or 'all'."),
        (CurveSettings, {"budgets": ""}, "[] is not valid for the budgets: it must be a list of at least 1."),
        (AblationSettings, {"shots": "2.5"}, "'2.5' is not valid for the shots: it must be a whole number."),
        (RunSettings, {"threshold": 2}, "2 is not a valid threshold: it must be below 1 or 'best-f1'."),
        (RunSettings, {"tune": "often"}, "'often' is not a valid tune: it must be true or false."),
        (LLMSettings, {"timeout": "nan"}, "'nan' is not a valid timeout: it must be a number."),
        (Policy, {"cutoff": 30}, "30 is not a valid cutoff: it must be at most 1."),
    ],
)
def test_the_message_says_what_the_value_must_be(kind, values, message):
    with pytest.raises(InputError) as refusal:
        kind(**values)
    assert str(refusal.value) == message


@pytest.mark.parametrize(("data", "cause"), [(b"a,b", "It is not JSON."), (b"[1]", "must be names with their values")])
def test_a_file_of_another_kind_is_refused_as_plainly(data, cause):
    with pytest.raises(InputError, match=cause):
        read_bins(data)


def test_grades_are_read_as_people_type_them():
    run = creditbench.run(portfolio_of(), scorers="logistic")
    forms = ["A=5%,B=17.1%,C=100%", "A = 5 %; B = 17,1 %; C = 1;", "A=0,05, B=0,171, C=1"]
    for typed in [*forms, {"A": "5%", "B": 0.171, "C": 1}]:
        assert run.choose_cutoff("logistic", grades=typed)["policy"]["grades"] == {"A": 0.05, "B": 0.171, "C": 1}
    refusals = {
        "A=low,B=1": "The grade 'A' has 'low' as its highest PD",
        "A=5,B=100": "the last must be 1, or 100%",
        "A,B": "is no grade",
        "A=0.1,A=1": "named twice",
    }
    for typed, cause in refusals.items():
        with pytest.raises(InputError, match=cause):
            run.choose_cutoff("logistic", grades=typed)


@pytest.mark.parametrize(
    ("typed", "budgets"),
    [
        ("0,10,100,all", (0, 10, 100, "all")),
        ("10,100", (10, 100)),
        ("20,1,000", (20, 1000)),
        ("50, 2,500", (50, 2500)),
        ("50, 100,200", (50, 100, 200)),
        ("10,20, 40,160 all", (10, 20, 40, 160, "all")),
        ("500, 12,500, 100,000", (500, 12500, 100000)),
        ("1.000;20", (1000, 20)),
        ("1,500", (1500,)),
    ],
)
def test_commas_part_budgets_or_thousands(typed, budgets):
    assert CurveSettings(budgets=typed).budgets == budgets
