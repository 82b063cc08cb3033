"""Broken projects: how they are made, chosen and judged."""
