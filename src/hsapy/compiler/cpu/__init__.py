"""The CPU back ends: `quick` and `optimised`, and here what they share."""
