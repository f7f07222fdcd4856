"""A metric."""


def absolute_error(loans):
    return loans.mean(abs(loans.scores - loans.outcomes))
