"""The client's memory: allocations, what is known of a pointer, and sharing with other processes."""
