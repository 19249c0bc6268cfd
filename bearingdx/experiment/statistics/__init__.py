"""From runs to means and paired differences, with their intervals."""
