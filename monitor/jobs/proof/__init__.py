"""Shows that the history is as it was written, and that its results can be made again."""
