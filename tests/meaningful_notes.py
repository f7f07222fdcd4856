"""A synthetic book whose outcome depends on what a note means, in English and Spanish.

The latest loans word every theme in ways that no earlier loan does, so a test out of time meets only new wording.
"""

import numpy as np
import pandas as pd

LATE_SHARE = 0.3
SPLIT = {"time_column": "granted", "test_size": LATE_SHARE}
# Each theme has its effect on the log-odds, four early wordings and two late ones.
THEMES = [
    (
        1,
        [
            "Was laid off last month.",
            "Has been out of work since spring.",
            "Lo despidieron hace poco.",
            "Está sin trabajo desde marzo.",
        ],
        ["The factory closed and there is no wage any more.", "Se quedó en paro y busca empleo."],
    ),
    (
        1,
        [
            "Owes money to several lenders.",
            "Is behind on two other loans.",
            "Debe dinero a varios prestamistas.",
            "Tiene cuotas atrasadas en otro banco.",
        ],
        ["Juggles a pile of unpaid debts.", "Arrastra muchas deudas impagadas."],
    ),
    (
        1,
        [
            "The shop's sales have collapsed.",
            "The business is losing money.",
            "Las ventas de la tienda se hundieron.",
            "El negocio da pérdidas.",
        ],
        ["Customers stopped coming and the stall may close.", "Casi no vende y teme la quiebra."],
    ),
    (
        1,
        [
            "Drought ruined the harvest.",
            "A flood destroyed the crops.",
            "La sequía arruinó la cosecha.",
            "Una plaga acabó con el cultivo.",
        ],
        ["The fields yielded almost nothing this season.", "Perdió toda la siembra por el granizo."],
    ),
    (
        1,
        [
            "Gambles most weekends.",
            "Lost the savings at the casino.",
            "Apuesta casi todas las semanas.",
            "Perdió sus ahorros en el juego.",
        ],
        ["Spends the pay on betting and slot machines.", "Gasta el sueldo en loterías y tragamonedas."],
    ),
    (
        -1,
        [
            "Has a permanent job.",
            "Has worked for one employer for ten years.",
            "Tiene un empleo fijo.",
            "Lleva diez años en la misma empresa.",
        ],
        ["Earns a secure salary as a civil servant.", "Cobra una nómina estable con contrato indefinido."],
    ),
    (
        -1,
        [
            "Always pays on time.",
            "Repaid every earlier loan early.",
            "Siempre paga puntualmente.",
            "Devolvió todos sus créditos sin retraso.",
        ],
        ["Has never missed an instalment.", "Cumple sin falta con cada obligación."],
    ),
    (
        -1,
        [
            "The shop's sales keep growing.",
            "The business makes a good profit.",
            "Las ventas de la tienda siguen creciendo.",
            "El negocio da buenas ganancias.",
        ],
        ["The stall is thriving and draws more customers.", "Su comercio prospera y gana clientela."],
    ),
    (
        -1,
        [
            "The harvest was excellent.",
            "Irrigation gives good crops every year.",
            "La cosecha fue excelente.",
            "El riego le asegura buenos cultivos.",
        ],
        ["The fields yielded more than ever this season.", "Recogió maíz en abundancia esta temporada."],
    ),
    (
        -1,
        [
            "Saves something every month.",
            "Keeps a large emergency fund.",
            "Ahorra algo cada mes.",
            "Guarda un buen fondo de emergencia.",
        ],
        ["Budgets carefully and has money put aside.", "Administra con prudencia y tiene reservas."],
    ),
]
# What else a note says, by language and then by early or late. It tells nothing.
ASIDES = [
    [
        [
            "Came to the branch on Monday.",
            "Lives near the market.",
            "Brought an identity card.",
            "Prefers to be called by phone.",
        ],
        ["We met at the town square.", "The form was filled in online."],
    ],
    [
        [
            "Vino a la oficina el lunes.",
            "Vive cerca del mercado.",
            "Trajo su documento de identidad.",
            "Prefiere que lo llamen por teléfono.",
        ],
        ["Nos vimos en la plaza del pueblo.", "Rellenó la solicitud por internet."],
    ],
]


def book(rows, seed, effect=1.2):
    """A risky theme adds `effect` to the log-odds, and a safe one takes it off. With 0, the notes are noise."""
    random = np.random.default_rng(seed)
    # Five loans a day, so that the split falls between two days.
    days = np.arange(rows) // 5
    is_late = np.arange(rows) >= round(rows * (1 - LATE_SHARE))
    themes = random.integers(len(THEMES), size=rows)
    income, arrears = random.lognormal(8, 0.4, rows).round(), random.poisson(0.5, rows)
    risk = -1.9 - 1.3 * (np.log(income) - 8) + 0.6 * arrears + effect * np.array([THEMES[own][0] for own in themes])
    return pd.DataFrame(
        {
            "granted": (pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"),
            "income": income,
            "amount": random.lognormal(8.5, 0.5, rows).round(-1),
            "previous_late": arrears,
            "note": [_note(theme, late, random) for theme, late in zip(themes, is_late.tolist(), strict=True)],
            "default": (random.logistic(size=rows) < risk).astype(int),
        }
    )


def _note(theme, is_late, random):
    language = random.integers(2)
    wordings = np.reshape(THEMES[theme][1 + is_late], (2, -1))[language]
    return " ".join(random.permutation([random.choice(wordings), random.choice(ASIDES[language][is_late])]))
