"""Linking: what is known of a program without translating it, and the form in which it is stored."""
