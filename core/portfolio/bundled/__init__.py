"""The portfolios that ship with the package, which users name as `sample:NAME`."""
