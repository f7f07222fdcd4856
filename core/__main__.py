"""`python -m creditbench`, for when the script's folder is not on the path."""

from creditbench.app.cli.main import main

main()
