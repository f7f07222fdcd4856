"""One portfolio's part of the store as a file, and the way from such a file into another store."""
