"""Reads a card's sensors and sets its clocks. Nothing here loads an OpenCL driver."""
