"""Checks shares, submits them and counts them."""
