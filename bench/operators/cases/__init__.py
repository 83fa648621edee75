"""The operators to measure, a module for each family."""
