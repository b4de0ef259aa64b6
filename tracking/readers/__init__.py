"""The `Reader` interface, and the reader that the tracker ships with."""
