"""Running and scoring any saved detector. Loads without torch."""
