"""Agents: what each target is, which agents exist, and the queries about them."""
