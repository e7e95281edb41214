"""Samples, the manifest, and every stage that needs no model. Loads without torch."""
