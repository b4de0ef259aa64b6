"""The papers' own systems, to train and score beside the shipped tracker."""
