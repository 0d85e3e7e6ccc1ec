"""A simulated robot: its world and sensors, the scenes that it drives, and their goals."""
