"""Finds where the model is wrong, follows those places over time, and explains them."""
