"""A synthetic book whose honest notes predict well, and ways to plant a leak or a proxy in them."""

import numpy as np
import pandas as pd
from scipy.special import expit

# What each remark adds to the log-odds. The riskiest have bad rates near 60%, and the safest near 5%.
REMARKS = {
    "lost the job last month": 2.0,
    "perdió su empleo hace poco": 2.0,
    "sales have fallen sharply": 1.7,
    "tiene deudas con prestamistas": 1.7,
    "an account was sent to collections years ago": 1.3,
    "income comes and goes": 0.8,
    "wants to pay off my cards": 0.0,
    "quiere ampliar el local": 0.0,
    "needs a new roof": 0.0,
    "the cards will be paid in full with this loan": 0.0,
    "compra de mercancía para la temporada": 0.0,
    "runs a stall at the market": -0.2,
    "keeps tidy books": -0.8,
    "ahorra cada mes": -1.0,
    "the previous loan was repaid in full": -1.2,
    "steady salary for ten years": -1.3,
}
UNLISTED_LEAKS = ["file handed to the lawyers", "nadie responde desde la tercera cuota", "Konto wurde gekündigt"]
UNLISTED_TRADES = ["works as a midwife", "vende arepas en la esquina"]


def noted_book(rows, seed=0, filler_words=8):
    """Each note has one remark, and some made-up words whose frequencies fall off as those of a language do."""
    random = np.random.default_rng(seed)
    remarks = random.choice(list(REMARKS), rows)
    income = random.lognormal(8, 0.4, rows).round()
    risk = -1.6 - (np.log(income) - 8) + np.array([REMARKS[remark] for remark in remarks])
    fillers = random.zipf(1.2, (rows, filler_words)) % 5000
    notes = [f"{remark}. " + " ".join(f"w{n}" for n in own) for remark, own in zip(remarks, fillers, strict=True)]
    return pd.DataFrame(
        {
            "income": income,
            "sex": random.choice(["female", "male"], rows),
            "age": random.integers(19, 80, rows),
            "note": notes,
            "default": (random.random(rows) < expit(risk)).astype(int),
        }
    )


def planted(book, phrases, among, share, seed=0):
    """The book with one of the phrases added to this share of the notes of the marked rows."""
    random = np.random.default_rng([seed, 1])
    chosen = np.asarray(among) & (random.random(len(book)) < share)
    added = book["note"] + ". " + random.choice(phrases, len(book))
    return book.assign(note=book["note"].mask(chosen, added))
