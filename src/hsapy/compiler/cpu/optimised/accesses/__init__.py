"""Loads, stores and atomics. `memory` chooses among the ways to do each."""
