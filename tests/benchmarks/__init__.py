"""Measures the speed and memory targets. Run `make benchmark` on an idle machine."""
