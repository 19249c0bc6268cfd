"""Whether a stored result is still what today's code and data would give.

A record names its whole spec, its samples and their metadata, and each module that computed it.
A look-up compares those, and runs nothing.
"""
