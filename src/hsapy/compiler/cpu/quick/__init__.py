"""The quick tier: a kernel becomes a list of calls to routines that were compiled when the package was built.

`layout` describes the threaded code and the frames that it works on, and `encoder` writes it. `routines` holds the
LLVM text that runs it, which `build` compiles and `library` finds.
"""
