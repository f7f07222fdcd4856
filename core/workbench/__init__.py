"""A stored run put to use. The app, the command line and the public functions all lend through here."""
