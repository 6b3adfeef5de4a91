"""Rules for the rewriter. Each holds in every lane, for every operand."""
