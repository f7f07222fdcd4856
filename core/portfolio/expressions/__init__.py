"""SQL scalar expressions on a file's columns. They are translated and worked out here, and never run as SQL."""
