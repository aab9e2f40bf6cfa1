"""Loans that stay in a Spark cluster. The same intake and counting code runs on each part."""
