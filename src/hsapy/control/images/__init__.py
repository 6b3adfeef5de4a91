"""The image extension."""
