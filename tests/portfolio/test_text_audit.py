"""The audit finds notes that follow the outcome or reveal a protected fact, and leaves honest ones alone."""

import numpy as np
import pandas as pd
import pytest

import creditbench
from creditbench.portfolio.audit.texts.leaks import leak_evidence
from creditbench.portfolio.audit.texts.notes import Notes
from creditbench.studies.results.explanations import proxy_table
from tests.books import book_of, portfolio_of, report_of, study_of
from tests.planted_notes import UNLISTED_LEAKS, UNLISTED_TRADES, noted_book, planted

BOOK = noted_book(600, filler_words=3)
BAD, WOMEN, EVERYONE = BOOK["default"] == 1, BOOK["sex"] == "female", np.ones(len(BOOK), dtype=bool)


def findings(table):
    return [each for each in book_of(table, text="note").schema.findings if each.column == "note"]


def test_phrases_are_counted_once_for_each_text_and_end_with_their_clause():
    notes = Notes(pd.Series(["Sent to court. Sent to court, twice"] * 5 + ["sent home", None, "Señal", "senal"]))
    everyone = np.ones(len(notes), dtype=bool)
    counts = {notes.phrases[number].words: count for number, count in enumerate(notes.phrases.counts(everyone))}
    assert counts == {"sent to court": 5, "sent": 6}


@pytest.mark.parametrize("phrase", ["file handed to the lawyers", "konto gekündigt", "已移交催收", "खाता बंद किया"])
def test_an_unlisted_phrase_on_bad_loans_is_a_leak(phrase):
    table = planted(BOOK, [phrase], BAD, 0.3)
    book = book_of(table, text="note")
    (finding,) = [each for each in book.schema.findings if each.column == "note"]
    holders = table["note"].iloc[book.train].str.contains(phrase).sum()
    assert finding.code == "text-leak"
    assert finding.is_suspect
    assert f"{phrase!r} ({holders}), {holders} of {holders} training loans are bad" in finding.message


def test_several_rare_phrases_prove_a_leak_together():
    book = noted_book(1500, filler_words=3)
    (finding,) = findings(planted(book, UNLISTED_LEAKS, book["default"] == 1, 0.1))
    assert all(phrase.lower() in finding.message for phrase in UNLISTED_LEAKS)


@pytest.mark.parametrize(
    ("phrase", "among", "share"),
    [("Pagado en su totalidad", ~BAD, 0.2), ("last instalment received", ~BAD, 0.8), ("charged off", BAD, 0.08)],
)
def test_a_note_of_repayment_or_a_listed_event_is_a_leak(phrase, among, share):
    (finding,) = findings(planted(BOOK, [phrase], among, share))
    assert finding.code == "text-leak"
    assert phrase.lower() in finding.message


def test_a_phrase_of_a_few_borrowers_is_not_shown():
    events = ["charged off", "repossessed", "crédito castigado"] * 3
    (evidence,) = leak_evidence(Notes(pd.Series(events + ["a plain note"] * 91)), np.arange(100) < 20)
    assert evidence.params["rows"] == 9
    assert [phrase.code for phrase in evidence.params["phrases"]] == ["phrases-withheld"]


def test_a_note_that_only_bad_loans_have_is_a_leak():
    (finding,) = findings(BOOK.assign(note=BOOK["note"].where(BAD & WOMEN)).drop(columns="sex"))
    assert finding.code == "text-leak"
    assert "is filled" in finding.message


@pytest.mark.parametrize(("rows", "seed"), [(300, 1), (300, 2), (1000, 3), (2000, 4)])
def test_honest_notes_raise_nothing(rows, seed):
    assert findings(noted_book(rows, seed, filler_words=3)) == []


def test_many_rare_risk_factors_are_seldom_taken_for_a_leak():
    alarms = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        remarks = random.integers(0, 100, 800)
        is_bad = random.random(800) < np.where(remarks < 20, 0.6, 0.12)
        alarms += bool(leak_evidence(Notes(pd.Series([f"remark r{each}" for each in remarks])), is_bad))
    assert alarms <= 1


def test_test_rows_are_not_read():
    book = book_of(BOOK, text="note")
    assert findings(planted(BOOK, ["charged off"], BAD & BOOK.index.isin(book.test), 1)) == []


@pytest.mark.parametrize(
    ("phrases", "among", "share", "column"),
    [
        (UNLISTED_TRADES, WOMEN, 0.3, "sex"),
        (["maternity"], WOMEN, 0.06, "sex"),
        (["lives on a pension"], BOOK["age"] > 66, 0.4, "age"),
    ],
)
def test_a_proxy_is_found_against_the_protected_column(phrases, among, share, column):
    (finding,) = findings(planted(BOOK, phrases, among, share))
    assert finding.code == "text-reveals"
    assert finding.params["attribute"] == repr(column)
    assert all(phrase in finding.message for phrase in phrases)


def test_a_pronoun_that_says_nothing_of_the_borrower_is_no_proxy():
    assert findings(planted(BOOK, ["the officer gave his view"], EVERYONE, 0.3)) == []


@pytest.mark.parametrize(
    ("phrase", "attributes"),
    [
        ("La senora vende fruta", ["sex"]),
        ("He is punctual", ["sex"]),
        ("Applicant aged 72 with a house", ["age"]),
        ("Tiene 68 años", ["age"]),
        ("De nacionalidad venezolana", ["origin"]),
        ("Siempre he pagado el alquiler", []),
        ("Sr Engineer, and I don't miss a payment", []),
        ("The house is 40 years old; tiene 20 años de experiencia", []),
        ("Owns an Indian restaurant", []),
    ],
)
def test_listed_words_are_found_without_a_protected_column(phrase, attributes):
    table = planted(BOOK, [phrase], EVERYONE, 0.1)[["income", "note", "default"]]
    table["note"] = table["note"].str.partition(". ")[2]
    assert [finding.params["attribute"] for finding in findings(table)] == attributes


@pytest.mark.parametrize("notes", [None, "...", "one"])
def test_a_column_without_phrases_is_passed(notes):
    assert leak_evidence(Notes(pd.Series([notes] * 30)), np.arange(30) < 9) == []


@pytest.mark.slow
def test_a_leak_reaches_the_verdict_the_version_and_the_report(fake_encoder):
    portfolio = portfolio_of(planted(BOOK, ["sent to collections"], BAD, 0.6), text="note")
    run = creditbench.run(portfolio, scorers="logistic,random")
    summary = run.summary()
    (warning,) = [warning for warning in summary["warnings"] if "sent to collections" in warning]
    assert summary["suspects"]["columns"] == ["note"]
    assert summary["suspects"]["auc_with"] > summary["suspects"]["auc_without"] + 0.1
    run.choose_cutoff("logistic", cutoff=0.3)
    assert run.freeze("logistic", "noted").cautions() == [warning]
    assert "sent to collections" in report_of(run, "logistic")


def test_the_proxy_check_reads_a_text_for_the_group(fake_encoder):
    table = planted(BOOK, UNLISTED_TRADES, WOMEN, 0.8).drop(columns="age")
    run = creditbench.run(portfolio_of(table, text="note"), scorers="logistic")
    (found,) = proxy_table(study_of(run)).to_dict("records")
    assert found["auc"].value > 0.8
    assert found["revealed_by"].startswith("note")


def test_a_text_that_is_only_asked_about_is_audited_and_makes_its_answers_suspect():
    book = book_of(planted(BOOK, ["charged off"], BAD, 0.5), ask="note=Is the income steady?")
    suspects = {finding.column for finding in book.schema.findings if finding.is_suspect}
    assert suspects == {"note", *book.schema.questions}
