"""What the kernels know of each game."""
