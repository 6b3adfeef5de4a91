"""Extensions that clients reach through a table of functions."""
