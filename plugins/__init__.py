"""The algorithms that ship with hashrig."""
