"""MEDA-YOLO and its relatives: networks, losses and training."""
