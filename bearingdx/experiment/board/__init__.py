"""The benchmark: ``tasks`` and ``entrants`` meet on a ``board``, at one of the ``budgets``."""
