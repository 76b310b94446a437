"""The estimator that both models extend: reading documents, fitted topics, tables, grids and saving."""
