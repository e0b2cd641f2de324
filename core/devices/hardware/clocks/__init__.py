"""Sets clocks, power limits and fans, and puts back what was there. Every call can block in a driver."""
