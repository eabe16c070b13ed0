"""Finds and analyses the SQL that models write."""
