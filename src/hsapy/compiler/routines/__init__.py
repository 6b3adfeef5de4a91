"""Software routines, written once against the IR builder for every front end and back end."""
