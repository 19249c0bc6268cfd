"""The making of the diagnosis scorer: its examples, its training, and its tuning."""
