"""The networks that the four papers propose, and their parts."""
