"""From cameras to alarms: sources, tracks, storage and delivery. Loads without torch."""
