"""How often the default model's rationales cite the applicant's own facts and agree with the score."""

from common import load

import creditbench

FILES, ROWS = ["spanish_CreditScoring.csv", "hmeq.csv"], 12

if __name__ == "__main__":
    for file in FILES:
        run = creditbench.run(load(file), scorers="llm", test_rows=ROWS, rationales=ROWS)
        found = [run.rationale(position) for position in range(ROWS)]
        for each in found:
            print(f"Row {each['row']}, PD {each['pd']:.2f}: {each['rationale']} {each['flags']}")
        print(f"{file}: {sum(not each['flags'] for each in found)} of {ROWS} pass every check", flush=True)
