"""The practice bot. Its turn is a pure function of what a player can see, so any process can play it."""
