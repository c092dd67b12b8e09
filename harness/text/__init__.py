"""Cleaning, tokenizing and counting text."""
