"""Runs benchmark programs in alternating rounds, and turns their figures into reports."""
