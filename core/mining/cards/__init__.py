"""The supervisor's side of each card: what it mines, why it does not, and its worker."""
