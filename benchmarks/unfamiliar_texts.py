"""How often ordinary texts, other languages and gibberish are flagged as unfamiliar.

python benchmarks/unfamiliar_texts.py FILE COLUMN...

It learns from 70% of each column's texts, and takes the rest as the ordinary ones. The foreign sentences are
model-written, and the gibberish is random letters.
"""

import string
import sys

import numpy as np
import pandas as pd

from creditbench.models.familiarity import Familiarity
from creditbench.portfolio.values.free_text import clean_text

SENTENCES = {
    "Spanish": [
        "Necesito el préstamo para pagar mis deudas y arreglar la casa.",
        "Quiero juntar todas mis tarjetas en una sola cuota mensual.",
        "Trabajo desde hace diez años en la misma empresa.",
        "Vende fruta en el mercado y su hermano le ayuda los domingos.",
        "El dinero es para comprar un coche de segunda mano.",
        "Perdió el empleo en marzo y debe dos meses de alquiler.",
        "Siempre he pagado mis facturas a tiempo.",
        "Vamos a cambiar el tejado antes de que lleguen las lluvias.",
        "Mi hija empieza la universidad este otoño.",
        "Tiene una tienda pequeña con clientes fijos.",
    ],
    "German": [
        "Ich brauche das Geld, um meine Schulden zu bezahlen.",
        "Ich möchte alle Kreditkarten zu einer Rate zusammenfassen.",
        "Seit zehn Jahren arbeite ich bei derselben Firma.",
        "Sie verkauft Obst auf dem Markt, und ihr Bruder hilft sonntags.",
        "Das Geld ist für einen gebrauchten Wagen.",
        "Er hat im März seine Stelle verloren und schuldet zwei Mieten.",
        "Meine Rechnungen habe ich immer pünktlich bezahlt.",
        "Wir wollen das Dach vor dem Winter erneuern.",
        "Meine Tochter beginnt im Herbst ihr Studium.",
        "Sie führt einen kleinen Laden mit Stammkunden.",
    ],
    "Polish": [
        "Potrzebuję pożyczki na spłatę długów i remont domu.",
        "Chcę połączyć wszystkie karty w jedną ratę.",
        "Od dziesięciu lat pracuję w tej samej firmie.",
        "Sprzedaje owoce na targu, a brat pomaga jej w niedziele.",
        "Pieniądze są na używany samochód.",
        "W marcu stracił pracę i zalega z czynszem.",
        "Zawsze płaciłem rachunki na czas.",
        "Chcemy wymienić dach przed zimą.",
        "Moja córka jesienią zaczyna studia.",
        "Prowadzi mały sklep ze stałymi klientami.",
    ],
    "Russian": [
        "Мне нужен кредит, чтобы погасить долги.",
        "Хочу объединить все карты в один платёж.",
        "Десять лет работаю в одной фирме.",
        "Продаёт фрукты на рынке.",
        "Деньги нужны на подержанную машину.",
        "Потерял работу в марте.",
        "Я всегда платил вовремя.",
        "Хотим заменить крышу до зимы.",
        "Дочь осенью идёт в университет.",
        "Держит небольшой магазин.",
    ],
    "Chinese": [
        "我需要贷款来还清债务。",
        "我想把所有信用卡合并成一笔还款。",
        "我在同一家公司工作了十年。",
        "她在市场上卖水果。",
        "这笔钱用来买二手车。",
        "他三月份失业了。",
        "我一直按时付账单。",
        "我们想在冬天前换屋顶。",
        "我女儿秋天上大学。",
        "她经营一家小商店。",
    ],
}


def gibberish(count: int) -> list[str]:
    """Texts of five words of random letters."""
    random, letters = np.random.default_rng(0), list(string.ascii_lowercase)
    return [" ".join("".join(random.choice(letters, random.integers(3, 9))) for _ in range(5)) for _ in range(count)]


def main(file: str, *columns: str) -> None:
    """Print a line for each column."""
    table = pd.read_csv(file, dtype=str, keep_default_na=False).sample(frac=1, random_state=0)
    for column in columns:
        texts = list(filter(None, map(clean_text, table[column])))
        split = len(texts) * 7 // 10
        familiarity = Familiarity.of(texts[:split])
        groups = {"ordinary": texts[split:], **SENTENCES, "gibberish": gibberish(100)}
        counts = [f"{name} {sum(map(familiarity.is_unfamiliar, own))} of {len(own)}" for name, own in groups.items()]
        print(f"{column}, learned from {split} texts: {', '.join(counts)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
