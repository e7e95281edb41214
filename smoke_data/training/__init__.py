"""What both trainers share: device and precision, budgets, run folders and input."""
