"""The store's tables. Any change here needs a migration."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, LargeBinary, MetaData, String, Table

metadata = MetaData()


def _owner(table: str, primary_key: bool = False) -> Column[str]:
    link = ForeignKey(f"{table}s.id", ondelete="CASCADE")
    return Column(f"{table}_id", String, link, primary_key=primary_key, nullable=False)


# Blobs come last, because SQLite reads through them to reach a later column.
portfolios = Table(
    "portfolios",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("created", Float, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("setup", JSON, nullable=False),
    Column("layout", JSON, nullable=False),
)

# Apart from `portfolios`, so that editing a dictionary does not rewrite the file.
portfolio_cells = Table(
    "portfolio_cells",
    metadata,
    _owner("portfolio", primary_key=True),
    Column("parquet", LargeBinary, nullable=False),
)

# The cells as typed values, under a hash. Runs that read them alike share a row, and no later reader changes it.
portfolio_values = Table(
    "portfolio_values",
    metadata,
    _owner("portfolio", primary_key=True),
    Column("key", String, primary_key=True),
    Column("parquet", LargeBinary, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", String, primary_key=True),
    _owner("portfolio"),
    Column("kind", String, nullable=False),
    Column("name", String, nullable=False),
    Column("created", Float, nullable=False),
    Column("updated", Float, nullable=False),
    Column("status", String, nullable=False),
    Column("message", String, nullable=False),
    Column("cancel_requested", Boolean, nullable=False),
    Column("progress", JSON, nullable=False),
    Column("usage", JSON, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("versions", JSON, nullable=False),
)

# What a run was made on. It never changes.
run_books = Table(
    "run_books",
    metadata,
    _owner("run", primary_key=True),
    Column("schema", JSON, nullable=False),
    Column("split", LargeBinary, nullable=False),
    # Empty for a run of format 0001, which `upgrades/loans.py` reads.
    Column("values_key", String),
)

results = Table(
    "results",
    metadata,
    _owner("run", primary_key=True),
    Column("key", String, primary_key=True),
    Column("saved", Float, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("arrays", LargeBinary, nullable=False),
    Column("model", LargeBinary),
)

# A deleted version keeps its row without a document, so that its number is never given again.
versions = Table(
    "versions",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("number", Integer, nullable=False),
    Column("created", Float, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("document", LargeBinary),
)

# The latest entry of a name says which of its versions is live. Entries outlast a deleted version.
promotions = Table(
    "promotions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", String, nullable=False),
    Column("created", Float, nullable=False),
    Column("action", String, nullable=False),
    # What is live from then on. Empty if an undoing left nothing live.
    Column("version_id", String, ForeignKey("versions.id")),
    Column("person", String, nullable=False),
    Column("reason", String, nullable=False),
)

monitoring_packs = Table(
    "monitoring_packs",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("version"),
    Column("created", Float, nullable=False),
    Column("pack", JSON, nullable=False),
    # Who withdrew it, when and why. Empty while it stands.
    Column("withdrawal", JSON),
    sqlite_autoincrement=True,
)

blob_parts = Table(
    "blob_parts",
    metadata,
    Column("name", String, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("portfolio_id", String, ForeignKey("portfolios.id", ondelete="CASCADE")),
    Column("run_id", String, ForeignKey("runs.id", ondelete="CASCADE")),
    Column("decision_id", Integer, ForeignKey("decisions.id", ondelete="CASCADE")),
    Column("data", LargeBinary, nullable=False),
)

calls = Table(
    "calls",
    metadata,
    Column("key", String, primary_key=True),
    Column("created", Float, nullable=False),
    Column("model_name", String, nullable=False, index=True),
    Column("succeeded", Boolean, nullable=False),
    Column("reply", JSON, nullable=False),
    Column("request", JSON, nullable=False),
)

# A call is deleted with the last portfolio that used it.
call_uses = Table(
    "call_uses",
    metadata,
    _owner("portfolio", primary_key=True),
    Column("key", String, primary_key=True),
)

# The key comes first, because a look-up goes by it alone.
text_vectors = Table(
    "text_vectors",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    _owner("portfolio", primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    # A batch belongs to a run or to a version.
    Column("run_id", String, ForeignKey("runs.id", ondelete="CASCADE")),
    Column("version_id", String, ForeignKey("versions.id", ondelete="CASCADE")),
    Column("created", Float, nullable=False),
    Column("scorer", String, nullable=False),
    Column("source", String, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("policy", JSON, nullable=False),
    # Only for a day's calls of `Model.decide`. Their rows are in `logged_calls`, and `parquet` is empty.
    Column("day", String),
    # Only for a file: a hash of its cells, whatever their order.
    Column("contents", String),
    Column("parquet", LargeBinary, nullable=False),
    # Overrides go by a batch's number. Without this, SQLite gives the number of a deleted last row again.
    sqlite_autoincrement=True,
)

logged_calls = Table(
    "logged_calls",
    metadata,
    Column("decision_id", Integer, ForeignKey("decisions.id", ondelete="CASCADE"), primary_key=True),
    Column("row", Integer, primary_key=True),
    Column("created", Float, nullable=False),
    Column("record", JSON, nullable=False),
    Column("results", JSON, nullable=False),
)

overrides = Table(
    "overrides",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("decision_id", Integer, ForeignKey("decisions.id", ondelete="CASCADE"), nullable=False),
    Column("row", Integer, nullable=False),
    Column("created", Float, nullable=False),
    Column("model_decision", String, nullable=False),
    Column("decision", String, nullable=False),
    Column("reason", String, nullable=False),
    Column("person", String, nullable=False),
    sqlite_autoincrement=True,
)

# Outcomes go by the applicant's id, and not by a batch's number.
outcome_files = Table(
    "outcome_files",
    metadata,
    Column("id", Integer, primary_key=True),
    # As a batch does, an entry belongs to a run or to a version.
    Column("run_id", String, ForeignKey("runs.id", ondelete="CASCADE")),
    Column("version_id", String, ForeignKey("versions.id", ondelete="CASCADE")),
    Column("created", Float, nullable=False),
    Column("source", String, nullable=False),
    # The log's column of ids.
    Column("key", String, nullable=False),
    # A hash of the file's cells, whatever the order of its rows.
    Column("contents", String, nullable=False),
    Column("rows", Integer, nullable=False),
    # Empty while it stands.
    Column("undone_by", String),
    Column("parquet", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

commentaries = Table(
    "commentaries",
    metadata,
    Column("id", Integer, primary_key=True),
    # A revision belongs to a run or to a version.
    Column("run_id", String, ForeignKey("runs.id", ondelete="CASCADE")),
    Column("version_id", String, ForeignKey("versions.id", ondelete="CASCADE")),
    Column("scorer", String, nullable=False),
    Column("created", Float, nullable=False),
    Column("person", String, nullable=False),
    Column("text", String, nullable=False),
    sqlite_autoincrement=True,
)

policies = Table(
    "policies",
    metadata,
    _owner("run", primary_key=True),
    Column("scorer", String, primary_key=True),
    Column("policy", JSON, nullable=False),
)

prompt_variants = Table(
    "prompt_variants",
    metadata,
    Column("name", String, primary_key=True),
    Column("template", String, nullable=False),
)
