"""The web app. Each page parses, calls a job, and shows what came back."""
