"""How often an LLM answers questions about synthetic notes rightly, and how long a note takes.

python benchmarks/text_questions.py [MODEL] [BASE_URL]
"""

import sys
import time

import pandas as pd

from creditbench.llm.session import LLMSession
from creditbench.llm.settings import DEFAULT_MODEL, LLMSettings
from creditbench.llm.standalone import CallsInMemory
from creditbench.models.answering import Answering

QUESTIONS = {"income": "Does the borrower have a steady income?", "debts": "Does the borrower have other debts?"}
Y, N, U = "yes", "no", "not stated"
# Synthetic and model-labelled: the language, the note, and the answer to each question.
NOTES = [
    ("en", "Nurse on a permanent contract, paid monthly. Owes nothing to anyone.", Y, N),
    ("en", "Draws a fixed salary from the council. Still paying off a car loan.", Y, Y),
    ("en", "Has taught at the same school for nine years. Wants a new kitchen.", Y, U),
    ("en", "Gets the same pension every month, and has two credit cards at their limit.", Y, Y),
    ("en", "Picks up day work when there is any. Has never borrowed before.", N, N),
    ("en", "Laid off in spring, with nothing lined up. Owes money to a pawnshop.", N, Y),
    ("en", "Earnings swing widely, and some months bring in nothing.", N, U),
    ("en", "Sells fruit only in the harvest season. Cleared the last loan and is debt-free.", N, N),
    ("en", "Came to the branch with all papers in order.", U, U),
    ("en", "Wants to merge three loans from other banks into one.", U, Y),
    ("en", "The bureau shows no open credit. The money is for a wedding.", U, N),
    ("en", "Asks for the loan to replace a broken fridge.", U, U),
    ("es", "Funcionaria con plaza fija y nómina mensual. No debe nada a nadie.", Y, N),
    ("es", "Cobra un sueldo fijo en la fábrica. Sigue pagando la hipoteca.", Y, Y),
    ("es", "Lleva doce años con contrato indefinido en el hospital.", Y, U),
    ("es", "Recibe su salario cada quincena sin falta y no tiene deudas.", Y, N),
    ("es", "Vive de trabajos ocasionales. Le debe dinero a un prestamista del barrio.", N, Y),
    ("es", "Está sin empleo desde marzo. Nunca ha pedido un crédito.", N, N),
    ("es", "Sus ventas cambian mucho y hay meses en que no gana nada.", N, U),
    ("es", "Jornalero solo en época de cosecha. Tiene cuotas pendientes en otra cooperativa.", N, Y),
    ("es", "Solicita el préstamo para pintar la casa.", U, U),
    ("es", "Quiere cancelar el saldo de dos tarjetas de crédito.", U, Y),
    ("es", "No figura ninguna obligación vigente en la central de riesgos.", U, N),
    ("es", "Vino a la oficina acompañado de un vecino.", U, U),
]


def main() -> None:
    """Print each wrong answer, the shares that are right, and the pace without the loading of the model."""
    model = sys.argv[1] if len(sys.argv) > 1 else DEFAULT_MODEL
    session = LLMSession(LLMSettings(model=model, base_url=next(iter(sys.argv[2:]), None)), CallsInMemory())
    notes = pd.DataFrame(NOTES, columns=["language", "note", *QUESTIONS])
    Answering(session, {"first": (QUESTIONS["income"], pd.Series(["A first note, to load the model."]))}).ask()
    started = time.monotonic()
    given = Answering(session, {name: (words, notes["note"]) for name, words in QUESTIONS.items()}).ask().cells
    seconds = time.monotonic() - started
    table = notes.melt(["language", "note"], var_name="question", value_name="known")
    table["given"] = pd.concat([given[name] for name in QUESTIONS], ignore_index=True)
    table["right"] = table["given"] == table["known"]
    print(table[~table["right"]].drop(columns="right").to_string(index=False))
    for grouping in ("language", "question", "known"):
        print(table.groupby(grouping)["right"].agg(["sum", "size"]))
    print(f"{table['right'].sum()} of {len(table)} right. {seconds / len(notes):.2f} s a note, for both questions.")


if __name__ == "__main__":
    main()
