"""Models in other tools' formats: Peanut's tables, Netica's files, and those that pgmpy reads."""
