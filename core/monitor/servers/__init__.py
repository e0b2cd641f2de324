"""The HTTP, cgminer and Claymore APIs."""
