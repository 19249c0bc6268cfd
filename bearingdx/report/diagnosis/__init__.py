"""From files to a diagnosis that a person reads: in a terminal, as a page, or in a notebook.

``findings`` diagnoses one file and ``series`` sums several up. ``text``, ``page`` and ``box`` show
the result.
"""
