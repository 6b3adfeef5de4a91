"""HSAIL: its text and binary forms, their rules, and their translation to IR."""
