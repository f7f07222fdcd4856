"""What each column is for, and what is wrong with it."""
