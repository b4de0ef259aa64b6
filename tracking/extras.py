"""Imports what only training and evaluation need."""

from typing import Any

from tracking.errors import TrackingError


def scikit_learn() -> Any:
    try:
        import sklearn.linear_model
        import sklearn.metrics
    except ImportError as error:
        raise TrackingError("this needs scikit-learn: install Dealtable with its `train` extra") from error
    return sklearn
