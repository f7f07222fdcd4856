"""How often the audit finds what is planted in synthetic notes, how often it is wrong, and how long it takes."""

import sys
from pathlib import Path

import pandas as pd
from common import DATA, machine, seconds

import creditbench
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import split_and_audit

sys.path.append(str(Path(__file__).parents[1]))
from tests.planted_notes import UNLISTED_LEAKS, UNLISTED_TRADES, noted_book, planted

SEEDS = int(sys.argv[1]) if len(sys.argv) > 1 else 8
# The phrases, who may get one, and the share of them who do.
PLANTS = {
    "listed event, a third of bad": (["sent to collections"], "default == 1", 0.33),
    "listed event, a tenth of bad": (["sent to collections", "charged off", "crédito castigado"], "default == 1", 0.1),
    "unlisted, a third of bad": (UNLISTED_LEAKS[:1], "default == 1", 0.33),
    "three unlisted, a tenth of bad": (UNLISTED_LEAKS, "default == 1", 0.1),
    "listed event, a third of good": (["pagado en su totalidad"], "default == 0", 0.33),
    "unlisted, a third of good": (["last instalment received"], "default == 0", 0.33),
    "maternity leave, a tenth of women": (["on maternity leave"], "sex == 'female'", 0.1),
    "two trades, a fifth of women": (UNLISTED_TRADES, "sex == 'female'", 0.2),
}


def loaded(book):
    return creditbench.load(book, target="default", bad="1", text="note")


def findings(portfolio):
    found = split_and_audit(portfolio, SplitSettings()).schema.findings
    return [each for each in found if each.code in ("text-leak", "text-reveals")]


results = []
for rows in (300, 1000, 3000):
    for seed in range(SEEDS):
        book = noted_book(rows, seed)
        results.append(("clean: any finding", rows, bool(findings(loaded(book)))))
        for name, (phrases, among, share) in PLANTS.items():
            codes = [each.code for each in findings(loaded(planted(book, phrases, book.eval(among), share, seed)))]
            results.append((name, rows, ("text-reveals" if "sex" in among else "text-leak") in codes))
table = pd.DataFrame(results, columns=["planted", "rows", "found"])
print(machine(), f"\nFound, of {SEEDS} seeds:")
print(table.pivot_table("found", "planted", "rows", aggfunc="sum", sort=False))

large = loaded(noted_book(12_500, filler_words=45))
print(f"The split and whole audit, with 10,000 training notes of 50 words: {seconds(lambda: findings(large)):.1f} s")

club = creditbench.load(
    DATA / "lending_club_text.csv", target="bad_loans", bad="1", text=["desc", "title", "emp_title"]
)
print(*(each.message for each in findings(club)), sep="\n")
