"""Images and samplers (PRM chapter 7): their formats, what their handles hold, and IR that reads and writes them."""
