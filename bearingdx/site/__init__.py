"""The book as a whole: running its notebooks, building its pages, and handing out copies."""
