"""Looking a table over before a study starts, and making the choices that its config leaves open."""
