"""The `nvidia` agent. Its driver lives in the client, so each call of it is an order to the native core."""
