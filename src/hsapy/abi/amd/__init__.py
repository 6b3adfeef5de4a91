"""AMD's additions to the core interface, and the layouts that its clients rely on."""
