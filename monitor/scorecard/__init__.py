"""Making and mending a model: fitting a scorecard, importing one, and recalibrating it."""
