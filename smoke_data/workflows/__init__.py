"""What chains the other stages."""
