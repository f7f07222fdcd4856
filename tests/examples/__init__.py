"""The additions that `docs/architecture.md` describes. `tests/test_extending.py` registers and uses each."""
