"""Measured rates, and the stored prices, decisions and shares."""
