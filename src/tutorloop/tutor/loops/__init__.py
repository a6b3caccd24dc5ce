"""The outer, middle and inner loops. Each step is a function that moves a lesson on."""
