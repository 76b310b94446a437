"""From raw strings to token ids."""
