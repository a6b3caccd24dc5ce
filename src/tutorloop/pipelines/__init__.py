"""Recipes, their stages, and run folders."""
