"""One module for each kind of study: what it checks, and the tasks that it lists."""
