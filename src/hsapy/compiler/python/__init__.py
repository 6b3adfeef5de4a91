"""A typed subset of Python, translated to IR. `translate` is the way in.

`language`, `signature`, `captures`, `sources` and `errors` import no IR, so that a cached kernel starts quickly.
"""
