"""What all readers share: a message's words, its language, and what the words may refer to."""
