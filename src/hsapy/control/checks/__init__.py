"""The control process's part of `--check`: shading memory, and telling of findings."""
