"""Forecasts a breakdown from the flow of dialogue acts (Yamaguchi et al., 2021)."""
