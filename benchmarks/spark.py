"""Three models' SQL on Spark in local mode, against the app's own results. It needs pyspark and Java."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, SCRATCH, load
from pyspark.sql import SparkSession
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

import creditbench

spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")
    .getOrCreate()
)
spark.sparkContext.setLogLevel("OFF")
table = pd.read_csv(DATA / "hmeq.csv").drop(columns="BAD")
types = [StructField(name, StringType() if table[name].dtype == "str" else DoubleType()) for name in table]
table = table.astype({field.name: float for field in types if field.dataType == DoubleType()})
run = creditbench.run(load("hmeq.csv"), scorers="woe,logistic,lightgbm")
for scorer in ("woe", "logistic", "lightgbm"):
    run.choose_cutoff(scorer, cutoff=0.2, refer_band=0.05, decline_when="Arrears=DELINQ > 5 AND JOB LIKE 'o%'")
    model, file = run.freeze(scorer, scorer), Path(SCRATCH.name) / "model.sql"
    cases = json.loads(Path(model.export(file, "sql", dialect="spark")["cases_out"]).read_bytes())["cases"]
    records = table.astype(object).where(table.notna(), None).to_dict("records") + [case["applicant"] for case in cases]
    expected = pd.concat([model.score(table, reasons=False), pd.DataFrame(case["expected"] for case in cases)])
    rows = [[record.get(name) for name in table] for record in records]
    spark.createDataFrame(rows, StructType(types)).createOrReplaceTempView("applicants")
    found = spark.sql(file.read_text("utf-8")).select("pd", "decision").collect()
    gap = np.abs([row.pd for row in found] - expected["pd"]).max()
    differing = ([row.decision for row in found] != expected["decision"].to_numpy()).sum()
    print(
        f"Spark {spark.version}, {scorer}: {len(found):,} rows, largest PD gap {gap:.0e}, {differing} decisions differ"
    )
