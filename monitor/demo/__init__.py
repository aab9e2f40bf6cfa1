"""A synthetic lender, for trying the product without data of one's own."""
